package udf

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/sqimport/sqimport/hql/plan"
)

func geometryConstructors() []Function {
	const (
		text, wkb  = "string, int? -> binary", "binary, int? -> binary"
		vertices   = "string -> binary | double, double, double... -> binary"
		geoJSONRef = 4326
	)
	return []Function{
		{Names: "st_point", Signatures: "double, double -> binary | string -> binary", Help: "The point at x and y, longitude first, or that WKT describes.",
			Bind: constructor(geom.TypePoint, nil)},
		{Names: "st_linestring", Signatures: vertices, Help: "The line through x1, y1, x2, y2 and so on, or that WKT describes.",
			Bind: constructor(geom.TypeLineString, func(xys []float64) geom.Geometry { return lineOf(xys).AsGeometry() })},
		{Names: "st_polygon", Signatures: vertices, Help: "The polygon with such vertices, or that WKT describes.", Bind: constructor(geom.TypePolygon, polygonOf)},
		{Names: "st_multipoint", Signatures: vertices, Help: "Such points as one geometry, or those that WKT describes.", Bind: constructor(geom.TypeMultiPoint, pointsOf)},
		{Names: "st_multilinestring", Signatures: "string -> binary", Help: "The lines that WKT describes.", Bind: constructor(geom.TypeMultiLineString, nil)},
		{Names: "st_multipolygon", Signatures: "string -> binary", Help: "The polygons that WKT describes.", Bind: constructor(geom.TypeMultiPolygon, nil)},
		{Names: "st_geomfromtext", Signatures: text, Help: "The geometry that WKT describes, with an optional spatial reference, or NULL if it is not valid.",
			Bind: func(c *Call) plan.Expr { return fromWKT(c) }},
		{Names: "st_geomfromwkb", Signatures: wkb, Help: "The geometry in WKB, or NULL if it is not valid.", Row: func(r *Row) {
			if g, err := geom.UnmarshalWKB(r.bytes(0), geom.NoValidate{}); err == nil {
				r.setGeometry(g, int32(r.intOr(1, 0)))
			}
		}},
		{Names: "st_geomfromgeojson", Signatures: "string -> binary", Help: "The geometry in GeoJSON, with the spatial reference 4326, or NULL if it is not valid.", Row: func(r *Row) {
			if g, err := geom.UnmarshalGeoJSON(r.bytes(0), geom.NoValidate{}); err == nil {
				r.setGeometry(g, geoJSONRef)
			}
		}},
		{Names: "st_setsrid", Signatures: "binary, int -> binary", Help: "The same coordinates under another spatial reference. Geometries relate only under the same one.", Row: func(r *Row) {
			_, wkb := splitSRID(r.bytes(0))
			r.setAppended(append(appendSRID(r.out.Bytes, int32(r.int(1))), wkb...))
		}},
		{Names: "st_astext", Signatures: "binary -> string", Help: "A geometry as WKT, with outer rings counterclockwise.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setStr(esriText(g)) })},
		{Names: "st_asbinary", Signatures: "binary -> binary", Help: "A geometry as WKB.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setGeometry(g, 0) })},
		{Names: "st_asgeojson", Signatures: "binary -> string", Help: "A geometry as GeoJSON.", Row: withGeometry(func(r *Row, g geom.Geometry) {
			var text []byte
			text, r.err = g.ForceCCW().MarshalJSON()
			r.out.AppendBytes(text)
		})},
		{Names: "st_geometrytype", Signatures: "binary -> string", Help: "The kind of shape, such as ST_POINT.",
			Row: withGeometry(func(r *Row, g geom.Geometry) { r.setStr("ST_" + strings.ToUpper(g.Type().String())) })},
	}
}

// esriText has a space after each comma and before each list that follows a keyword.
func esriText(g geom.Geometry) string {
	var text strings.Builder
	previous := byte('(')
	for _, c := range g.ForceCCW().AppendWKT(nil) {
		if previous == ',' || c == '(' && previous >= 'A' {
			text.WriteByte(' ')
		}
		text.WriteByte(c)
		previous = c
	}
	return text.String()
}

// fromWKT binds a reader of the kinds of geometry that are listed, or of any.
func fromWKT(c *Call, kinds ...geom.GeometryType) plan.Expr {
	shapes := &memo[[]byte]{compile: func(text string) ([]byte, error) {
		if wkb, ok := plainArea(text); ok && kinds == nil {
			return wkb, nil
		}
		if g, err := geom.UnmarshalWKT(strings.ToUpper(text), geom.NoValidate{}); err == nil && (kinds == nil || slices.Contains(kinds, g.Type())) {
			return g.AsBinary(), nil
		}
		return nil, nil
	}}
	return c.rows(func(r *Row) {
		if wkb, _ := shapes.get(r.str(0)); wkb != nil {
			r.setAppended(append(appendSRID(r.out.Bytes, int32(r.intOr(1, 0))), wkb...))
		}
	})
}

// plainArea turns the usual WKT of a polygon or multipolygon into WKB, far faster than the library, which gets all the rest.
func plainArea(text string) ([]byte, bool) {
	p := areaParser{wkb: make([]byte, 0, len(text))}
	keyword, _, _ := strings.Cut(text, "(")
	p.text, keyword = text[len(keyword):], strings.TrimSpace(keyword)
	ok := strings.EqualFold(keyword, "polygon") && p.polygon() || strings.EqualFold(keyword, "multipolygon") && p.shape(wkbMultiPolygon, p.polygon)
	return p.wkb, ok && p.text == ""
}

type areaParser struct {
	text string
	wkb  []byte
}

func (p *areaParser) accept(symbol byte) bool {
	if p.text = strings.TrimLeft(p.text, " "); p.text == "" || p.text[0] != symbol {
		return false
	}
	p.text = p.text[1:]
	return true
}

// list reads items in parentheses, and writes their number before them.
func (p *areaParser) list(item func() bool) bool {
	at, count := len(p.wkb), uint32(0)
	p.wkb = append(p.wkb, 0, 0, 0, 0)
	for more := p.accept('('); more; more = p.accept(',') {
		if count++; !item() {
			return false
		}
	}
	binary.LittleEndian.PutUint32(p.wkb[at:], count)
	return count > 0 && p.accept(')')
}

func (p *areaParser) shape(kind byte, part func() bool) bool {
	p.wkb = append(p.wkb, 1, kind, 0, 0, 0)
	return p.list(part)
}

func (p *areaParser) polygon() bool {
	return p.shape(wkbPolygon, func() bool { return p.list(p.point) })
}

func (p *areaParser) point() bool {
	x := p.number()
	return x && p.number()
}

func (p *areaParser) number() bool {
	text, end := strings.TrimLeft(p.text, " "), 0
	for end < len(text) && (text[end]-'0' <= 9 || text[end] == '.' || text[end] == '-') {
		end++
	}
	f, err := strconv.ParseFloat(text[:end], 64)
	p.text, p.wkb = text[end:], binary.LittleEndian.AppendUint64(p.wkb, math.Float64bits(f))
	return err == nil
}

// constructor binds a function that takes WKT of one kind, or coordinates.
func constructor(kind geom.GeometryType, build func(xys []float64) geom.Geometry) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		switch {
		case len(c.Args) == 1:
			return fromWKT(c, kind)
		case len(c.Args)%2 != 0:
			c.fail("the last x has no y")
		case kind == geom.TypePoint:
			return c.rows(func(r *Row) { r.setAppended(appendPoint(r.out.Bytes, r.float(0), r.float(1))) })
		}
		return c.rows(func(r *Row) {
			xys := make([]float64, len(r.args))
			for i := range xys {
				xys[i] = r.float(i)
			}
			r.setGeometry(build(xys), 0)
		})
	}
}

func lineOf(xys []float64) geom.LineString {
	return geom.NewLineString(geom.NewSequence(xys, geom.DimXY))
}

func polygonOf(xys []float64) geom.Geometry {
	if !lineOf(xys).IsClosed() {
		xys = append(xys, xys[:2]...)
	}
	return geom.NewPolygon([]geom.LineString{lineOf(xys)}).AsGeometry()
}

func pointsOf(xys []float64) geom.Geometry {
	var points []geom.Point
	for ; len(xys) > 0; xys = xys[2:] {
		points = append(points, geom.XY{X: xys[0], Y: xys[1]}.AsPoint())
	}
	return geom.NewMultiPoint(points).AsGeometry()
}
