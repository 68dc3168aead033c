// Package plot writes a study's figures as CSV, as an aligned text table and as
// an SVG chart, all from one [Table].
package plot

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A Point is one measurement.
type Point struct{ X, Y float64 }

// A Series is one line of a chart, or one colour of bars.
type Series struct {
	Name   string
	Points []Point
}

// A Table is a set of series over one X axis. Fill it with [Table.Add] for a
// line chart, with [Table.AddBar] for grouped bars, or with [Table.AddRatio].
type Table struct {
	Title          string
	XLabel, YLabel string // with their units
	LogX, LogY     bool   // for lines; values of zero or less are left out of the chart
	Series         []Series

	// Categories names the X values 0, 1, 2 and so on.
	Categories []string
	Bars       bool
	Ratios     bool
}

// Add appends a point to the named series, which it creates if need be.
func (t *Table) Add(series string, x, y float64) {
	i := slices.IndexFunc(t.Series, func(s Series) bool { return s.Name == series })
	if i < 0 {
		i = len(t.Series)
		t.Series = append(t.Series, Series{Name: series})
	}
	t.Series[i].Points = append(t.Series[i].Points, Point{x, y})
}

// AddBar appends a bar to the named series, in the named group.
func (t *Table) AddBar(series, category string, y float64) {
	t.Bars = true
	t.addTo(series, category, y)
}

// AddRatio appends a dot to the named series. The chart has a line for each
// category, however many there are, and a logarithmic scale across them.
func (t *Table) AddRatio(series, category string, ratio float64) {
	t.Ratios = true
	t.addTo(series, category, ratio)
}

func (t *Table) addTo(series, category string, y float64) {
	if !slices.Contains(t.Categories, category) {
		t.Categories = append(t.Categories, category)
	}
	t.Add(series, float64(slices.Index(t.Categories, category)), y)
}

// Save writes dir/name.csv and dir/name.svg, and creates dir if need be.
func (t *Table) Save(dir, name string) error {
	var figures, chart bytes.Buffer
	if err := errors.Join(t.WriteCSV(&figures), t.WriteSVG(&chart), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, name+".csv"), figures.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, name+".svg"), chart.Bytes(), 0o644))
}

// WriteCSV writes a row for each X and a column for each series.
func (t *Table) WriteCSV(w io.Writer) error {
	return csv.NewWriter(w).WriteAll(t.rows(inert, exact))
}

// WriteText writes the title and the rounded figures, aligned for a terminal.
func (t *Table) WriteText(w io.Writer) error {
	if _, err := fmt.Fprintf(w, "%s: %s\n", t.Title, t.YLabel); err != nil {
		return err
	}
	return WriteColumns(w, t.rows(func(s string) string { return s }, Compact))
}

// WriteColumns writes rows of cells as aligned columns.
func WriteColumns(w io.Writer, rows [][]string) error {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, "\t") + "\n")
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(columns, text.String())
	return errors.Join(err, columns.Flush())
}

// WriteMarkdown writes rows of cells as a table, whose header is the first row.
func WriteMarkdown(w io.Writer, rows [][]string) error {
	var text strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		if text.WriteString("|\n"); i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// rows lays the table out under a header. A series with no point at some X
// leaves that cell empty.
func (t *Table) rows(text func(string) string, number func(float64) string) [][]string {
	header := []string{text(t.XLabel)}
	byX := map[float64][]string{}
	for column, series := range t.Series {
		header = append(header, text(series.Name))
		for _, p := range series.Points {
			if byX[p.X] == nil {
				byX[p.X] = make([]string, len(t.Series))
			}
			byX[p.X][column] = number(p.Y)
		}
	}
	rows := [][]string{header}
	for _, x := range slices.Sorted(maps.Keys(byX)) {
		label := exact(x)
		if i := int(x); float64(i) == x && i >= 0 && i < len(t.Categories) {
			label = text(t.Categories[i])
		}
		rows = append(rows, append([]string{label}, byX[x]...))
	}
	return rows
}

func exact(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// inert keeps a spreadsheet from running a label as a formula.
func inert(label string) string {
	if strings.IndexAny(label, "=+-@\t\r") == 0 {
		return "'" + label
	}
	return label
}

// Compact rounds v to three significant digits, as in 0.125, 87.5, 140k or 2.36M.
func Compact(v float64) string {
	// Round first, so that 999,900 becomes 1M and not 1000k. What FormatFloat wrote always parses.
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	suffix := ""
	for _, next := range []string{"k", "M", "G", "T"} {
		if v > -1000 && v < 1000 {
			break
		}
		v, suffix = v/1000, next
	}
	return strconv.FormatFloat(v, 'g', 3, 64) + suffix
}
