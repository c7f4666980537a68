package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"image/color"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tracesim/tracesim/internal/display"
)

const (
	plotSize   = 18 * vg.Centimeter
	margin     = 3 * vg.Millimeter
	legendRows = 12
	casesNamed = 3   // the worst
	band       = 0.1 // the error at which the dashed lines run
)

// Okabe and Ito's colours, which most colour-blind readers can tell apart.
var palette = []color.NRGBA{{0, 114, 178, 190}, {213, 94, 0, 190}, {0, 158, 115, 190}, {204, 121, 167, 190}, {230, 159, 0, 190}, {86, 180, 233, 190}}

var shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}}

// PlotFormat returns the format that a plot's path asks for.
func PlotFormat(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"svg", "png", "pdf"}, format) {
		return "", fmt.Errorf("the name of a plot ends in .svg, .png or .pdf, and %s does not", path)
	}
	return format, nil
}

// WritePlot draws simulated against measured values, on logarithmic axes. There must be a case.
func (c *Correlation) WritePlot(path string) error {
	format, err := PlotFormat(path)
	if err != nil {
		return err
	}
	p := c.axes()
	for i, cases := range c.byConfiguration() {
		style := draw.GlyphStyle{Color: palette[i%len(palette)], Shape: shapes[i%len(shapes)], Radius: 2.5}
		scatter, a := &plotter.Scatter{XYs: points(cases), GlyphStyle: style}, c.Accuracy[i]
		p.Add(scatter)
		if i < legendRows {
			p.Legend.Add(display.Printable(a.Configuration)+": mean error "+a.meanText(), scatter)
		} else if i == legendRows {
			p.Legend.Add(fmt.Sprintf("and %d more", len(c.Accuracy)-i))
		}
	}
	if err := nameWorst(p, c.Cases); err != nil {
		return err
	}
	if err := save(p, path, format); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// save writes the file whole or not at all.
func save(p *plot.Plot, path, format string) error {
	canvas, err := draw.NewFormattedCanvas(plotSize, plotSize, format)
	if err != nil {
		return err
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(draw.Crop(whole, margin, -margin, margin, -margin))
	var image bytes.Buffer
	if _, err := canvas.WriteTo(&image); err != nil {
		return err
	}
	return maybe.WriteFile(path, image.Bytes(), 0o666)
}

// axes returns a square plot of whole decades, with the line on which a perfect model lies.
func (c *Correlation) axes() *plot.Plot {
	left, right, bottom, top := plotter.XYRange(points(c.Cases))
	least := math.Pow(10, math.Floor(math.Log10(min(left, bottom))))
	most := math.Pow(10, math.Floor(math.Log10(max(right, top)))+1)
	p := plot.New()
	p.Title.Text = fmt.Sprintf("Simulated against measured %s (dashed: ±%.0f%%)", c.Metric, 100*band)
	p.X.Label.Text, p.Y.Label.Text = "Measured, in "+c.Metric.Unit(), "Simulated, in "+c.Metric.Unit()
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.YOffs, p.Legend.Padding = true, true, 8, -12, 3
	p.Title.Padding, p.X.Label.Padding, p.Legend.TextStyle.Font.Size = 10, 6, 10
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{230}, color.Gray{230}
	p.Add(grid)
	for _, off := range []float64{0, band, -band} {
		line := &plotter.Line{XYs: plotter.XYs{{X: least, Y: least * (1 + off)}, {X: most, Y: most * (1 + off)}}}
		if line.Color, line.Width = (color.Gray{120}), 0.5; off != 0 {
			line.Dashes = []vg.Length{3, 3}
		}
		p.Add(line)
	}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Min, axis.Max, axis.Scale, axis.Tick.Marker = least, most, plot.LogScale{}, plot.TickerFunc(decades)
	}
	return p
}

// decades writes 10,000 where gonum would write 1e+04.
func decades(least, most float64) []plot.Tick {
	ticks := plot.LogTicks{Prec: -1}.Ticks(least, most)
	for i, tick := range ticks {
		if !tick.IsMinor() && tick.Value >= 1 {
			ticks[i].Label = display.Sprintf("%.0f", tick.Value)
		}
	}
	return ticks
}

func points(cases []Case) (xys plotter.XYs) {
	for _, c := range cases {
		xys = append(xys, plotter.XY{X: c.Measured, Y: c.Simulated})
	}
	return xys
}

// nameWorst writes each name on the side of its point that faces away from the diagonal.
func nameWorst(p *plot.Plot, cases []Case) error {
	worst := slices.SortedStableFunc(slices.Values(cases), func(a, b Case) int { return cmp.Compare(math.Abs(b.Error), math.Abs(a.Error)) })
	named := groupBy(worst, func(c Case) string { return c.Name })
	for _, alike := range named[:min(len(named), casesNamed)] {
		c := alike[0]
		name, err := plotter.NewLabels(plotter.XYLabels{XYs: points([]Case{c}), Labels: []string{display.Printable(c.Name)}})
		if err != nil {
			return err
		}
		style := &name.TextStyle[0]
		style.Font.Size = 9
		if style.YAlign, name.Offset.X = draw.YCenter, 6; c.Error > 0 {
			style.XAlign, name.Offset.X = draw.XRight, -6
		}
		p.Add(name)
	}
	return nil
}
