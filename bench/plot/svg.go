package plot

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	chartWidth, chartHeight vg.Length = 560, 300
	margin                  vg.Length = 12
	maxMarkedPoints                   = 30 // more marks than this would hide the line
)

var (
	// Okabe and Ito's colours, which colour-blind readers can tell apart.
	palette = []color.RGBA{
		{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
		{230, 159, 0, 255}, {86, 180, 233, 255}, {70, 70, 70, 255},
	}
	marks = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}}
)

// WriteSVG draws the table as one svg element, which can stand alone in a file
// or be placed in an HTML page. Labels are escaped.
func (t *Table) WriteSVG(w io.Writer) error {
	chart := t.emptyChart()
	legend := gonum.NewLegend()
	legend.Top, legend.Left, legend.Padding, legend.YOffs = true, true, 5, -24
	restyle(&legend.TextStyle, 10)
	for i, series := range t.Series {
		add := t.addLine
		if t.Bars {
			add = t.addBars
		} else if t.Ratios {
			add = t.addRatios
		}
		sample, err := add(chart, i)
		if err != nil {
			return fmt.Errorf("plotting %q: %w", series.Name, err)
		}
		legend.Add(series.Name, sample...)
	}
	height := chartHeight
	if t.Ratios {
		height = t.scaleRatios(chart)
	} else {
		t.scaleAxes(chart)
	}

	canvas := vgsvg.New(chartWidth, height)
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	page = draw.Crop(page, margin, -margin, margin, -margin)
	// The legend has a column of its own, so that it never covers data.
	legendWidth := legend.Rectangle(page).Size().X
	chart.Draw(draw.Crop(page, 0, -legendWidth-margin, 0, 0))
	legend.Draw(draw.Crop(page, page.Size().X-legendWidth, 0, 0, 0))

	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	element := svg.Bytes()[max(bytes.Index(svg.Bytes(), []byte("<svg")), 0):] // HTML has no place for the XML prologue
	// Arial has the metrics that the layout assumed, and is where Liberation is not.
	_, err := w.Write(bytes.ReplaceAll(element, []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,sans-serif")))
	return err
}

func (t *Table) emptyChart() *gonum.Plot {
	chart := gonum.New()
	chart.Title.Text, chart.X.Label.Text, chart.Y.Label.Text = t.Title, t.XLabel, t.YLabel
	chart.Title.Padding = 10
	restyle(&chart.Title.TextStyle, 13)
	for _, axis := range []*gonum.Axis{&chart.X, &chart.Y} {
		restyle(&axis.Label.TextStyle, 10)
		restyle(&axis.Tick.Label, 9)
		axis.Label.Padding, axis.Padding, axis.Tick.Length = 6, 0, 4
		axis.Color, axis.Tick.Color = color.Gray{150}, color.Gray{150}
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{225}, nil
	chart.Add(grid)
	return chart
}

func restyle(style *text.Style, size vg.Length) {
	style.Font.Variant, style.Font.Size, style.Color = "Sans", size, color.Gray{40}
}

func (t *Table) addLine(chart *gonum.Plot, i int) ([]gonum.Thumbnailer, error) {
	var points plotter.XYs
	for _, p := range t.Series[i].Points {
		if (!t.LogX || p.X > 0) && (!t.LogY || p.Y > 0) {
			points = append(points, plotter.XY(p))
		}
	}
	line, dots, err := plotter.NewLinePoints(points)
	if err != nil {
		return nil, err
	}
	line.Color, line.Width = palette[i%len(palette)], 1.6
	if i >= len(palette) {
		line.Dashes = []vg.Length{4, 2}
	}
	chart.Add(line)
	if len(points) > maxMarkedPoints {
		return []gonum.Thumbnailer{line}, nil
	}
	dots.Color, dots.Shape, dots.Radius = line.Color, marks[i%len(marks)], 2.6
	chart.Add(dots)
	return []gonum.Thumbnailer{line, dots}, nil
}

func (t *Table) addBars(chart *gonum.Plot, i int) ([]gonum.Thumbnailer, error) {
	const groupWidth = 0.76 // of the distance between two categories
	width := groupWidth / float64(len(t.Series))
	var rings []plotter.XYer
	for _, p := range t.Series[i].Points {
		left := p.X - groupWidth/2 + float64(i)*width
		right := left + 0.92*width
		rings = append(rings, plotter.XYs{{X: left}, {X: left, Y: p.Y}, {X: right, Y: p.Y}, {X: right}})
	}
	bars, err := plotter.NewPolygon(rings...)
	if err != nil {
		return nil, err
	}
	bars.Color, bars.Width = palette[i%len(palette)], 0
	chart.Add(bars)
	return []gonum.Thumbnailer{bars}, nil
}

// scaleAxes runs once the data has set the axes' ranges.
func (t *Table) scaleAxes(chart *gonum.Plot) {
	chart.X.Tick.Marker, chart.Y.Tick.Marker = gonum.TickerFunc(linearTicks), gonum.TickerFunc(linearTicks)
	if t.LogY && !t.Bars {
		makeLogarithmic(&chart.Y)
		chart.Y.Min, chart.Y.Max = chart.Y.Min/1.2, chart.Y.Max*1.2
	} else {
		// A linear axis starts at zero, so that heights compare truthfully.
		chart.Y.Min, chart.Y.Max = min(chart.Y.Min, 0), max(chart.Y.Max, 0)*1.05
	}
	var ticks gonum.ConstantTicks
	for i, name := range t.Categories {
		ticks = append(ticks, gonum.Tick{Value: float64(i), Label: name})
	}
	if t.Bars {
		chart.X.Min, chart.X.Max = -0.5, float64(len(ticks))-0.5
	} else if t.LogX {
		makeLogarithmic(&chart.X)
		ticks = t.measuredTicks()
	}
	if len(ticks) > 0 {
		chart.X.Tick.Marker = ticks
	}
}

// measuredTicks marks the X values themselves, if they are few: a sweep over
// powers of two reads badly against powers of ten.
func (t *Table) measuredTicks() []gonum.Tick {
	const maxTicks = 12
	var ticks []gonum.Tick
	for _, series := range t.Series {
		for _, p := range series.Points {
			tick := gonum.Tick{Value: p.X, Label: Compact(p.X)}
			if p.X < 1e5 && p.X == math.Trunc(p.X) {
				tick.Label = exact(p.X)
			}
			if p.X > 0 && !slices.Contains(ticks, tick) {
				ticks = append(ticks, tick)
			}
			if len(ticks) > maxTicks {
				return nil
			}
		}
	}
	return ticks
}

func makeLogarithmic(axis *gonum.Axis) {
	if axis.Min > axis.Max { // no data
		axis.Min, axis.Max = 1, 10
	} else if axis.Min == axis.Max {
		axis.Min, axis.Max = axis.Min/2, axis.Max*2
	}
	axis.Scale, axis.Tick.Marker = gonum.LogScale{}, gonum.TickerFunc(logTicks)
}

func linearTicks(low, high float64) []gonum.Tick {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 7 {
			step *= factor
		}
	}
	var ticks []gonum.Tick
	for n := int(math.Ceil(low / step)); float64(n)*step <= high; n++ {
		ticks = append(ticks, gonum.Tick{Value: float64(n) * step, Label: Compact(float64(n) * step)})
	}
	return ticks
}

func logTicks(low, high float64) []gonum.Tick {
	multiples := []float64{1, 2, 5}
	switch span := high / low; {
	case span < 10:
		return linearTicks(low, high)
	case span > 2000:
		multiples = multiples[:1]
	}
	var ticks []gonum.Tick
	for decade := math.Pow(10, math.Floor(math.Log10(low))); decade <= high; decade *= 10 {
		for _, multiple := range multiples {
			if v := decade * multiple; v >= low && v <= high {
				ticks = append(ticks, gonum.Tick{Value: v, Label: Compact(v)})
			}
		}
	}
	return ticks
}
