package plot

import (
	"image/color"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// A chart of ratios lies on its side, with the first category at the top.

func (t *Table) addRatios(chart *gonum.Plot, i int) ([]gonum.Thumbnailer, error) {
	var points plotter.XYs
	for _, p := range t.Series[i].Points {
		if p.Y > 0 {
			points = append(points, plotter.XY{X: p.Y, Y: -p.X})
		}
	}
	dots, err := plotter.NewScatter(points)
	if err != nil {
		return nil, err
	}
	dots.Color, dots.Shape, dots.Radius = palette[i%len(palette)], marks[i%len(marks)], 2.6
	chart.Add(dots)
	return []gonum.Thumbnailer{dots}, nil
}

// scaleRatios sets the axes, marks parity, and returns the height that the chart needs.
func (t *Table) scaleRatios(chart *gonum.Plot) vg.Length {
	const lineHeight, frameHeight = 11, 100
	var names gonum.ConstantTicks
	for i, name := range t.Categories {
		names = append(names, gonum.Tick{Value: -float64(i), Label: name})
	}
	parity := &plotter.Line{XYs: plotter.XYs{{X: 1, Y: 0.5}, {X: 1, Y: 0.5 - float64(len(names))}}}
	parity.Color, parity.Width = color.Gray{70}, 1
	chart.Add(parity)
	makeLogarithmic(&chart.X)
	chart.X.Min, chart.X.Max = chart.X.Min/1.2, chart.X.Max*1.2
	chart.X.Label.Text, chart.Y.Label.Text, chart.Y.Tick.Marker = t.YLabel, "", names
	// An unseen tick leaves room for long names in a wider font than the layout assumed.
	chart.Y.Tick.Length, chart.Y.Tick.Color = 14, color.White
	return vg.Length(frameHeight + lineHeight*len(names))
}
