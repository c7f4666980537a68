package native

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"
)

// Seal makes a file of any body, so that tests can get past the checksum.
func Seal(body []byte) []byte {
	file := binary.LittleEndian.AppendUint32([]byte(magic), version)
	file = zstd.EncodeTo(file, body)
	return binary.LittleEndian.AppendUint32(append(file, trailerMagic...), crc32.Checksum(file, castagnoli))
}

// Unseal returns a file's body.
func Unseal(file []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(bytes.NewReader(file), zstd.WithDecoderDictRaw(dictionaryID, dictionary()))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return io.ReadAll(decoder)
}
