package udf

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/peterstace/simplefeatures/geom"
)

// On a coarse grid many points fall on edges and level with vertices, where ray casting goes wrong.
func TestPointInAreaAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	seen := map[place]int{}
	for range 40 {
		var ring []float64
		for i := range 24 {
			sin, cos := math.Sincos(float64(i) * math.Pi / 12)
			radius := 6 + 3*random.Float64()
			ring = append(ring, math.Round(radius*cos), math.Round(radius*sin))
		}
		area := geom.NewPolygon([]geom.LineString{lineOf(append(ring, ring[:2]...)), lineOf([]float64{-2, -2, 2, -2, 0, 2, -2, -2})}).AsGeometry()
		if area.Validate() != nil {
			continue
		}
		prepared := prepareArea(area.AsBinary(), area.Envelope())
		for i := range 21 * 21 {
			p := geom.XY{X: float64(i%21 - 10), Y: float64(i/21 - 10)}
			var want place
			if geom.Intersects(area.Boundary(), p.AsPoint().AsGeometry()) {
				want = onBoundary
			} else if geom.Intersects(area, p.AsPoint().AsGeometry()) {
				want = inside
			}
			seen[want]++
			if plain, _ := locateInArea(area.AsBinary(), p); plain != want || prepared.locate(p) != want {
				t.Fatalf("%v in %s: got %d and %d, want %d", p, area.AsText(), plain, prepared.locate(p), want)
			}
		}
	}
	if len(seen) != 3 {
		t.Fatal("not every place was tried:", seen)
	}
}

func TestPlainAreaAgreesWithTheLibrary(t *testing.T) {
	for text, plain := range map[string]bool{
		"POLYGON((0 0,4.5 0,-1 .25,0 0))": true,
		"multipolygon (((0 0, 1 0, 0 1, 0 0)), ((5 5, 9 5, 5 9, 5 5), (6 6, 7 6, 6 7, 6 6)))": true,
		"POLYGON ((0 0 1, 1 0 1, 0 1 1, 0 0 1))":                                              false,
		"POLYGON ((0 0, 1e3 0, 0 1, 0 0))":                                                    false,
		"POLYGON ((0 0, 1 0, 0 1, 0 0)":                                                       false,
		"POLYGON ((0 0, 1 0, 0 1, 0 0)) x":                                                    false,
		"POLYGON EMPTY":                                                                       false,
		"POLYGON )":                                                                           false,
	} {
		want, _ := geom.UnmarshalWKT(text)
		if got, ok := plainArea(text); ok != plain || ok && !bytes.Equal(got, want.AsBinary()) {
			t.Errorf("%s: got %x, %t", text, got, ok)
		}
	}
}
