package udf

import (
	"encoding/binary"
	"math"

	"github.com/peterstace/simplefeatures/geom"
)

// A point in a polygon is by far the commonest spatial test, so it is done here, straight on the
// WKB that our own functions write: little-endian, in two dimensions.

// The WKB types.
const (
	wkbPoint        = 1
	wkbPolygon      = 3
	wkbMultiPolygon = 6
)

// place is where a point lies in an area. Zero is outside.
type place uint8

const (
	inside place = 1 << iota
	onBoundary
)

func wkbType(wkb []byte) uint32 {
	if len(wkb) < 9 || wkb[0] != 1 {
		return 0
	}
	return binary.LittleEndian.Uint32(wkb[1:])
}

func xyAt(b []byte) geom.XY {
	return geom.XY{X: math.Float64frombits(binary.LittleEndian.Uint64(b)), Y: math.Float64frombits(binary.LittleEndian.Uint64(b[8:]))}
}

func appendPoint(wkb []byte, x, y float64) []byte {
	wkb = append(wkb, 1, wkbPoint, 0, 0, 0)
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(wkb, math.Float64bits(x)), math.Float64bits(y))
}

func pointOf(wkb []byte) (geom.XY, bool) {
	if len(wkb) != 21 || wkbType(wkb) != wkbPoint {
		return geom.XY{}, false
	}
	p := xyAt(wkb[5:])
	return p, !math.IsNaN(p.X + p.Y)
}

// eachRing visits the coordinates of each ring of a polygon or multipolygon, and reports whether wkb is one.
func eachRing(wkb []byte, visit func(ring []byte)) bool {
	polygons := uint32(1)
	if wkbType(wkb) == wkbMultiPolygon {
		polygons, wkb = binary.LittleEndian.Uint32(wkb[5:]), wkb[9:]
	}
	for range polygons {
		if wkbType(wkb) != wkbPolygon {
			return false
		}
		rings := binary.LittleEndian.Uint32(wkb[5:])
		for wkb = wkb[9:]; rings > 0; rings-- {
			if len(wkb) < 4 || len(wkb) < 4+16*int(binary.LittleEndian.Uint32(wkb)) {
				return false
			}
			end := 4 + 16*int(binary.LittleEndian.Uint32(wkb))
			visit(wkb[4:end])
			wkb = wkb[end:]
		}
	}
	return true
}

type edge struct{ from, to geom.XY }

// cross updates where p lies, given one more edge: a ray from a point inside crosses an odd number of them.
func (where place) cross(e edge, p geom.XY) place {
	a, b := e.from, e.to
	if a.Y > b.Y {
		a, b = b, a
	}
	if p.Y < a.Y || p.Y > b.Y {
		return where
	}
	// The conversions keep the products from being fused, which would round them differently.
	side := float64((b.X-a.X)*(p.Y-a.Y)) - float64((b.Y-a.Y)*(p.X-a.X))
	switch {
	case side == 0 && min(a.X, b.X) <= p.X && p.X <= max(a.X, b.X):
		return where | onBoundary
	case side > 0 && p.Y < b.Y:
		return where ^ inside
	}
	return where
}

func (where place) settled() place { return min(where, onBoundary) }

func locateInArea(wkb []byte, p geom.XY) (where place, isArea bool) {
	isArea = eachRing(wkb, func(ring []byte) {
		for ; len(ring) >= 32; ring = ring[16:] {
			where = where.cross(edge{xyAt(ring), xyAt(ring[16:])}, p)
		}
	})
	return where.settled(), isArea
}

// preparedArea keeps edges by the horizontal bands that they reach, so that a point meets only a few.
type preparedArea struct {
	bottom, perUnit float64
	bands           [][]edge
}

// prepareArea returns nil if wkb is no area.
func prepareArea(wkb []byte, bounds geom.Envelope) *preparedArea {
	var edges []edge
	var climb float64
	if !eachRing(wkb, func(ring []byte) {
		for ; len(ring) >= 32; ring = ring[16:] {
			e := edge{xyAt(ring), xyAt(ring[16:])}
			edges, climb = append(edges, e), climb+math.Abs(e.to.Y-e.from.Y)
		}
	}) {
		return nil
	}
	// With so many bands, an edge is in two or three on average, however jagged the shape.
	count := float64(len(edges)) * bounds.Height() / climb / 4
	if !(count >= 2) {
		return &preparedArea{bands: [][]edge{edges}}
	}
	low, _, _ := bounds.MinMaxXYs()
	a := &preparedArea{bottom: low.Y, perUnit: count / bounds.Height(), bands: make([][]edge, int(min(count, float64(len(edges))))+1)}
	for _, e := range edges {
		for band, last := a.band(min(e.from.Y, e.to.Y)), a.band(max(e.from.Y, e.to.Y)); band <= last; band++ {
			a.bands[band] = append(a.bands[band], e)
		}
	}
	return a
}

func (a *preparedArea) band(y float64) int {
	return min(max(int((y-a.bottom)*a.perUnit), 0), len(a.bands)-1)
}

func (a *preparedArea) locate(p geom.XY) (where place) {
	for _, e := range a.bands[a.band(p.Y)] {
		where = where.cross(e, p)
	}
	return where.settled()
}
