package udf

import (
	"github.com/peterstace/simplefeatures/geom"

	"github.com/sqimport/sqimport/hql/plan"
)

// A geometry is a BINARY that holds WKB.
func geometryFunctions() []Function {
	const bound, relation = "binary -> double", "binary, binary -> boolean"
	return []Function{
		{Names: "st_point", Signatures: "double, double -> binary", Help: "The point at x and y: longitude first.",
			Row: func(r *Row) { r.setGeometry(geom.XY{X: r.float(0), Y: r.float(1)}.AsPoint().AsGeometry()) }},
		{Names: "st_geomfromtext", Signatures: "string, int? -> binary", Help: "The geometry that WKT describes, or NULL if it is not valid.", Bind: geometryFromText},
		{Names: "st_astext", Signatures: "binary -> string", Help: "A geometry as WKT.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setStr(g.AsText()) })},
		{Names: "st_envelope", Signatures: "binary -> binary", Help: "The bounding box.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setGeometry(g.Envelope().AsGeometry()) })},
		{Names: "st_area", Signatures: bound, Help: "The area.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setFloat(g.Area()) })},
		{Names: "st_minx", Signatures: bound, Help: "The least x.", Row: boundary(func(low, _ geom.XY) float64 { return low.X })},
		{Names: "st_miny", Signatures: bound, Help: "The least y.", Row: boundary(func(low, _ geom.XY) float64 { return low.Y })},
		{Names: "st_maxx", Signatures: bound, Help: "The greatest x.", Row: boundary(func(_, high geom.XY) float64 { return high.X })},
		{Names: "st_maxy", Signatures: bound, Help: "The greatest y.", Row: boundary(func(_, high geom.XY) float64 { return high.Y })},
		{Names: "st_contains", Signatures: relation, Help: "Whether the second geometry lies inside the first, and not only on its boundary. False for NULL.", Bind: relate(geom.Contains)},
		{Names: "st_within", Signatures: relation, Help: "ST_Contains with the arguments swapped.", Bind: relate(geom.Within)},
		{Names: "st_touches", Signatures: relation, Help: "Whether two geometries meet only at their boundaries.", Bind: relate(geom.Touches)},
		{Names: "st_crosses", Signatures: relation, Help: "Whether two geometries cross.", Bind: relate(geom.Crosses)},
		{Names: "st_overlaps", Signatures: relation, Help: "Whether two geometries of one dimension share part of each.", Bind: relate(geom.Overlaps)},
		{Names: "st_equals", Signatures: relation, Help: "Whether two geometries cover the same points.", Bind: relate(geom.Equals)},
		{Names: "st_x", Signatures: bound, Help: "A point's x; NULL for another shape.", Row: ofPoint(func(p geom.XY) float64 { return p.X })},
		{Names: "st_y", Signatures: bound, Help: "A point's y; NULL for another shape.", Row: ofPoint(func(p geom.XY) float64 { return p.Y })},
		{Names: "st_isempty", Signatures: "binary -> boolean", Help: "Whether a geometry has no points.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setBool(g.IsEmpty()) })},
		{Names: "st_distance", Signatures: "binary, binary -> double", Help: "The shortest distance in the plane.", Row: withGeometry(distance)},
		{Names: "st_intersects", Signatures: relation, Help: "Whether two geometries share a point.",
			Bind: relate(func(a, b geom.Geometry) (bool, error) { return geom.Intersects(a, b), nil })},
	}
}

func (r *Row) setGeometry(g geom.Geometry) { r.setAppended(g.AppendWKB(r.out.Bytes)) }

func (r *Row) geometry(i int) (geom.Geometry, bool) {
	g, err := geom.UnmarshalWKB(r.bytes(i), geom.NoValidate{})
	if err != nil {
		r.fail("argument %d is not a geometry", i+1)
	}
	return g, err == nil
}

func withGeometry(body func(*Row, geom.Geometry)) func(*Row) {
	return func(r *Row) {
		if g, ok := r.geometry(0); ok {
			body(r, g)
		}
	}
}

func geometryFromText(c *Call) plan.Expr {
	shapes := &memo[[]byte]{compile: func(text string) ([]byte, error) {
		g, err := geom.UnmarshalWKT(text, geom.NoValidate{})
		return g.AsBinary(), err
	}}
	return c.rows(func(r *Row) {
		if wkb, err := shapes.get(r.str(0)); err == nil {
			r.out.AppendBytes(wkb)
		}
	})
}

func boundary(pick func(low, high geom.XY) float64) func(*Row) {
	return withGeometry(func(r *Row, g geom.Geometry) {
		if low, high, ok := g.Envelope().MinMaxXYs(); ok {
			r.setFloat(pick(low, high))
		}
	})
}

// relate binds a relation that cannot hold between geometries whose bounding boxes are apart.
func relate(holds func(a, b geom.Geometry) (bool, error)) func(*Call) plan.Expr {
	return func(c *Call) plan.Expr {
		return c.rowsWithNulls(func(r *Row) {
			result := false
			if !r.anyNull() {
				a, okA := r.geometry(0)
				b, okB := r.geometry(1)
				if okA && okB && a.Envelope().Intersects(b.Envelope()) {
					result, r.err = holds(a, b)
				}
			}
			r.setBool(result)
		})
	}
}

func ofPoint(pick func(geom.XY) float64) func(*Row) {
	return withGeometry(func(r *Row, g geom.Geometry) {
		point, _ := g.AsPoint()
		if xy, ok := point.XY(); ok {
			r.setFloat(pick(xy))
		}
	})
}

func distance(r *Row, from geom.Geometry) {
	if to, ok := r.geometry(1); ok {
		if d, defined := geom.Distance(from, to); defined {
			r.setFloat(d)
		}
	}
}
