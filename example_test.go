package tracesim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tracesim/tracesim"
)

func ExampleRun() {
	result, err := tracesim.Run(context.Background(), "examples/transpose.toml", tracesim.Options{GPU: "h100"})
	if err != nil {
		log.Fatal(err)
	}
	conflicted, padded := result.Launches[0], result.Launches[1]
	fmt.Println("padding is faster:", padded.Cycles < conflicted.Cycles)
	fmt.Println("transposing twice restores the matrix:", string(result.Buffer("a")) == string(result.Buffer("c")))
	// Output:
	// padding is faster: true
	// transposing twice restores the matrix: true
}
