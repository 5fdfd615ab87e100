package udf

import (
	"math"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/sqimport/sqimport/internal/format"
)

// The limits of Bing's tile system, and of the work of covering one geometry.
const (
	maxZoom        = 23
	maxLatitude    = 85.05112878
	maxTiles       = 1_000_000
	maxTileVisits  = 25_000_000
	refinementZoom = 10
)

// A tile is its quadkey: a digit from 0 to 3 for each zoom level.
func tileFunctions() []Function {
	const part = "string -> int"
	return []Function{
		{Names: "bt_fromcoordinates", Signatures: "int, int, int -> string", Help: "The tile at x and y of a zoom level.", Row: func(r *Row) {
			if t := (tile{r.int(0), r.int(1), r.zoom(2)}); r.err == nil && !t.valid() {
				r.fail("x and y must be from 0 to %d at zoom %d", 1<<t.zoom-1, t.zoom)
			} else {
				r.setStr(t.key())
			}
		}},
		{Names: "bt_fromlatlon", Signatures: "double, double, int -> string", Help: "The tile that holds a latitude and longitude.",
			Row: func(r *Row) { r.setStr(r.tileAt(r.float(0), r.float(1), r.zoom(2)).key()) }},
		{Names: "bt_fromquadkey bt_getquadkey", Signatures: "string -> string", Help: "A quadkey, once it is checked.", Row: func(r *Row) { r.setStr(r.tile(0).key()) }},
		{Names: "bt_getx", Signatures: part, Help: "A tile's column, from the west.", Row: func(r *Row) { r.setInt(r.tile(0).x) }},
		{Names: "bt_gety", Signatures: part, Help: "A tile's row, from the north.", Row: func(r *Row) { r.setInt(r.tile(0).y) }},
		{Names: "bt_getzoomlevel", Signatures: part, Help: "A tile's zoom level.", Row: func(r *Row) { r.setInt(r.tile(0).zoom) }},
		{Names: "bt_equals", Signatures: "string, string -> boolean", Help: "Whether two tiles are the same.", Row: func(r *Row) { r.setBool(r.tile(0) == r.tile(1)) }},
		{Names: "bt_tilesaround", Signatures: "double, double, int -> array<string>", Help: "The tile at a latitude and longitude, and its neighbours.", Row: func(r *Row) {
			centre := r.tileAt(r.float(0), r.float(1), r.zoom(2))
			for i := range int64(9) {
				if t := (tile{centre.x + i/3 - 1, centre.y + i%3 - 1, centre.zoom}); t.valid() {
					appendString(&r.out.Children[0], t.key())
				}
			}
			r.out.EndEntry()
		}},
		{Names: "bt_asgeometry", Signatures: "string, int? -> binary", Help: "A tile's rectangle.", Row: func(r *Row) { r.setGeometry(r.tile(0).box(), int32(r.intOr(1, 0))) }},
		{Names: "bt_tilescoveringgeometry", Signatures: "binary, int -> array<string>", Help: "The tiles of a zoom level that a geometry touches.", Row: withGeometry(covering)},
	}
}

type tile struct{ x, y, zoom int64 }

func (t tile) valid() bool { return t.x>>t.zoom == 0 && t.y>>t.zoom == 0 }

func (t tile) key() string {
	digits := make([]byte, t.zoom)
	for i := range t.zoom {
		digits[t.zoom-1-i] = byte('0' + t.x>>i&1 + 2*(t.y>>i&1))
	}
	return string(digits)
}

// corner returns the longitude and latitude of the north-west corner.
func (t tile) corner() geom.XY {
	size := float64(int64(1) << t.zoom)
	return geom.XY{X: 360 * (float64(t.x)/size - 0.5), Y: 90 - 360*math.Atan(math.Exp((float64(t.y)/size-0.5)*2*math.Pi))/math.Pi}
}

func (t tile) box() geom.Geometry {
	return geom.NewEnvelope(t.corner(), tile{t.x + 1, t.y + 1, t.zoom}.corner()).AsGeometry()
}

func (r *Row) zoom(i int) int64 {
	if r.int(i) < 1 || r.int(i) > maxZoom {
		r.fail("the zoom level must be from 1 to %d, not %d", maxZoom, r.int(i))
		return 1
	}
	return r.int(i)
}

func (r *Row) tile(i int) (t tile) {
	key := r.bytes(i)
	valid := 1 <= len(key) && len(key) <= maxZoom
	for _, digit := range key {
		t, valid = tile{2*t.x + int64(digit&1), 2*t.y + int64(digit>>1&1), t.zoom + 1}, valid && digit-'0' <= 3
	}
	if !valid {
		r.fail("%s is not a quadkey of 1 to %d digits from 0 to 3", format.Excerpt(key), maxZoom)
	}
	return t
}

func (r *Row) tileAt(latitude, longitude float64, zoom int64) tile {
	if !(math.Abs(latitude) <= maxLatitude && math.Abs(longitude) <= 180) {
		r.fail("latitude %v and longitude %v must be within ±%v and ±180", latitude, longitude, maxLatitude)
		return tile{zoom: zoom}
	}
	size, sine := float64(int64(1)<<zoom), math.Sin(latitude*math.Pi/180)
	index := func(share float64) int64 { return int64(min(max(share*size, 0), size-1)) }
	return tile{index((longitude + 180) / 360), index(0.5 - math.Log((1+sine)/(1-sine))/(4*math.Pi)), zoom}
}

// under returns the first and last tiles under a box, less a last column or row that only touches it.
func (r *Row) under(low, high geom.XY, zoom int64) (first, last tile) {
	first, last = r.tileAt(high.Y, low.X, zoom), r.tileAt(low.Y, high.X, zoom)
	corner := last.corner()
	last.x, last.y = max(first.x, last.x-boolInt(corner.X == high.X)), max(first.y, last.y-boolInt(corner.Y == low.Y))
	return first, last
}

func covering(r *Row, g geom.Geometry) {
	zoom := r.zoom(1)
	defer r.out.EndEntry()
	low, high, ok := g.Envelope().MinMaxXYs()
	if !ok {
		return
	}
	first, last := r.under(low, high, zoom)
	count, vertices := (last.x-first.x+1)*(last.y-first.y+1), int64(g.DumpCoordinates().Length())
	filled := g.IsPoint() || g.IsPolygon() && vertices == 5 && math.Abs(g.Area()-g.Envelope().Area()) <= 1e-12*g.Area()
	if filled && count > maxTiles || !filled && count*vertices > maxTileVisits {
		r.fail("the geometry covers too many tiles at zoom %d", zoom)
	}
	var visit func(t tile)
	visit = func(t tile) {
		switch {
		case !filled && !geom.Intersects(g, t.box()):
		case t.zoom == zoom:
			appendString(&r.out.Children[0], t.key())
		default:
			for quarter := range int64(4) {
				visit(tile{2*t.x + quarter&1, 2*t.y + quarter>>1, t.zoom + 1})
			}
		}
	}
	if !filled && zoom > refinementZoom {
		first, last = r.under(low, high, refinementZoom)
	}
	for x := first.x; x <= last.x && r.err == nil; x++ {
		for y := first.y; y <= last.y; y++ {
			visit(tile{x, y, first.zoom})
		}
	}
}
