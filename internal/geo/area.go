package geo

import (
	"math"
	"slices"
)

// An Area is a circle or a box around a valid point.
type Area struct {
	Center Point
	Shape  Shape
}

// A Shape is the size and form of an Area.
type Shape struct {
	halfWidth, halfHeight float64 // meters
	box                   bool
}

// Circle returns the shape that reaches equally far in every direction.
func Circle(radiusMeters float64) Shape { return Shape{radiusMeters, radiusMeters, false} }

// Box returns a shape whose width is measured at the latitude of each point.
func Box(widthMeters, heightMeters float64) Shape {
	return Shape{widthMeters / 2, heightMeters / 2, true}
}

// Contains reports whether p is in the area and, if so, how far from its center.
func (a Area) Contains(p Point) (meters float64, inside bool) {
	northOrSouth := p.metersNorthOrSouthTo(a.Center)
	if !a.Shape.box {
		const slackMeters = 1 // more than the rounding of either distance
		if northOrSouth > a.Shape.halfHeight+slackMeters {
			return 0, false // without trigonometry
		}
		meters = a.Center.MetersTo(p)
		return meters, meters <= a.Shape.halfWidth
	}
	if northOrSouth > a.Shape.halfHeight ||
		p.MetersTo(Point{a.Center.Longitude, p.Latitude}) > a.Shape.halfWidth {
		return 0, false
	}
	return a.Center.MetersTo(p), true
}

// MaxCover is the most ranges that AppendCover appends.
const MaxCover = len(searchOrder)

var searchOrder = [...]struct{ east, north int }{
	{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1},
}

// AppendCover appends disjoint ranges that hold the scores of the area's
// points: the center's cell, and those around it that the area reaches.
func (a Area) AppendCover(dst []ScoreRange) []ScoreRange {
	low, high := a.bounds()
	middle := cellAt(a.Center, a.estimateLevel())
	if middle.level > 1 && !middle.neighboursSpan(low, high) {
		middle = cellAt(a.Center, middle.level-1)
	}
	cellLow, cellHigh := middle.corners()
	start := len(dst)
	for _, step := range searchOrder {
		unreached := step.north < 0 && cellLow.Latitude < low.Latitude ||
			step.north > 0 && cellHigh.Latitude > high.Latitude ||
			step.east < 0 && cellLow.Longitude < low.Longitude ||
			step.east > 0 && cellHigh.Longitude > high.Longitude
		if unreached && middle.level > 1 {
			continue
		}
		// On the coarsest grid, both ways round lead to the same neighbour.
		if scores := middle.neighbour(step.east, step.north).scores(); !slices.Contains(dst[start:], scores) {
			dst = append(dst, scores)
		}
	}
	return dst
}

// bounds returns the south-west and north-east corners of a box around the
// area, which takes its width from the edge nearer to a pole.
func (a Area) bounds() (low, high Point) {
	c := a.Center
	height := a.Shape.halfHeight / earthRadiusMeters / radiansPerDegree
	width := a.Shape.halfWidth / earthRadiusMeters / math.Cos(radians(math.Abs(c.Latitude)+height)) / radiansPerDegree
	return Point{c.Longitude - width, c.Latitude - height}, Point{c.Longitude + width, c.Latitude + height}
}

// estimateLevel picks cells somewhat larger than the area's reach, and larger
// again near the poles, where cells are narrow.
func (a Area) estimateLevel() int {
	const halfEquatorMeters = 20037726.37
	reach := a.Shape.halfWidth
	if a.Shape.box {
		reach = math.Hypot(a.Shape.halfWidth, a.Shape.halfHeight)
	}
	if reach == 0 {
		return finestLevel
	}
	level := -1
	for ; reach < halfEquatorMeters; reach *= 2 {
		level++
	}
	for _, latitude := range [...]float64{66, 80} {
		if math.Abs(a.Center.Latitude) > latitude {
			level--
		}
	}
	return min(max(level, 1), finestLevel)
}

func (c cell) neighboursSpan(low, high Point) bool {
	southWest, _ := c.neighbour(-1, -1).corners()
	_, northEast := c.neighbour(1, 1).corners()
	return southWest.Longitude <= low.Longitude && southWest.Latitude <= low.Latitude &&
		northEast.Longitude >= high.Longitude && northEast.Latitude >= high.Latitude
}
