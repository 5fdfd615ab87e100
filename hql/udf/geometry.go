package udf

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/peterstace/simplefeatures/geom"
)

// A geometry is a BINARY that holds WKB, after its spatial reference if it has one. Names and results follow Esri's framework for Hive.
func geometryFunctions() []Function {
	return slices.Concat(geometryConstructors(), geometryMeasures(), geometryOperations())
}

func geometryMeasures() []Function {
	const number, count, truth = "binary -> double", "binary -> int", "binary -> boolean"
	return []Function{
		{Names: "st_area", Signatures: number, Help: "The area.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setFloat(g.Area()) })},
		{Names: "st_length", Signatures: number, Help: "The length of a line, or of the boundary of an area.", Row: withGeometry(func(r *Row, g geom.Geometry) {
			if g.Dimension() == 2 {
				g = g.Boundary()
			}
			r.setFloat(g.Length())
		})},
		{Names: "st_distance", Signatures: "binary, binary -> double", Help: "The shortest distance in the plane.", Row: withPair(func(r *Row, a, b geom.Geometry) {
			if d, defined := geom.Distance(a, b); defined {
				r.setFloat(d)
			}
		})},
		{Names: "st_minx", Signatures: number, Help: "The least x.", Row: boundary(func(low, _ geom.XY) float64 { return low.X })},
		{Names: "st_miny", Signatures: number, Help: "The least y.", Row: boundary(func(low, _ geom.XY) float64 { return low.Y })},
		{Names: "st_maxx", Signatures: number, Help: "The greatest x.", Row: boundary(func(_, high geom.XY) float64 { return high.X })},
		{Names: "st_maxy", Signatures: number, Help: "The greatest y.", Row: boundary(func(_, high geom.XY) float64 { return high.Y })},
		{Names: "st_x", Signatures: number, Help: "A point's x; NULL for another shape.", Row: ofPoint(func(p geom.XY) float64 { return p.X })},
		{Names: "st_y", Signatures: number, Help: "A point's y; NULL for another shape.", Row: ofPoint(func(p geom.XY) float64 { return p.Y })},
		{Names: "st_srid", Signatures: count, Help: "The spatial reference, or 0.", Row: withGeometry(func(r *Row, _ geom.Geometry) { r.setInt(int64(r.srid(0))) })},
		{Names: "st_dimension", Signatures: count, Help: "0 for points, 1 for lines and 2 for areas.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setInt(int64(g.Dimension())) })},
		{Names: "st_numpoints", Signatures: count, Help: "The number of vertices, with the one that closes each ring.",
			Row: withGeometry(func(r *Row, g geom.Geometry) { r.setInt(int64(g.DumpCoordinates().Length())) })},
		{Names: "st_numgeometries", Signatures: count, Help: "The number of parts of a multiple geometry; NULL for a single one.", Row: withParts(func(r *Row, parts []geom.Geometry) { r.setInt(int64(len(parts))) })},
		{Names: "st_isempty", Signatures: truth, Help: "Whether a geometry has no points.", Row: withGeometry(func(r *Row, g geom.Geometry) { r.setBool(g.IsEmpty()) })},
		{Names: "st_isclosed", Signatures: truth, Help: "Whether lines end where they start; NULL for another shape.", Row: withGeometry(func(r *Row, g geom.Geometry) {
			if g.IsLineString() || g.IsMultiLineString() {
				r.setBool(!slices.ContainsFunc(g.Dump(), func(line geom.Geometry) bool { return !line.MustAsLineString().IsClosed() }))
			}
		})},
	}
}

func geometryOperations() []Function {
	const truth, one, two = "binary, binary -> boolean", "binary -> binary", "binary, binary -> binary"
	return []Function{
		{Names: "st_contains", Signatures: truth, Help: "Whether the second geometry lies inside the first, and not only on its boundary. False for NULL.", Bind: relate},
		{Names: "st_within", Signatures: truth, Help: "ST_Contains with the arguments swapped.", Bind: relate},
		{Names: "st_intersects", Signatures: truth, Help: "Whether two geometries share a point.", Bind: relate},
		{Names: "st_touches", Signatures: truth, Help: "Whether two geometries meet only at their boundaries.", Bind: relate},
		{Names: "st_crosses", Signatures: truth, Help: "Whether two geometries cross.", Bind: relate},
		{Names: "st_overlaps", Signatures: truth, Help: "Whether two geometries of one dimension share part of each.", Bind: relate},
		{Names: "st_equals", Signatures: truth, Help: "Whether two geometries cover the same points.", Bind: relate},
		{Names: "st_disjoint", Signatures: truth, Help: "Whether two geometries share no point. False for NULL.", SeesNulls: true,
			Row: func(r *Row) { r.setBool(!r.anyNull() && !relations["st_intersects"].test(r)) }},
		{Names: "st_envintersects", Signatures: truth, Help: "Whether two bounding boxes share a point.",
			Row: withPair(func(r *Row, a, b geom.Geometry) { r.setBool(a.Envelope().Intersects(b.Envelope())) })},
		{Names: "st_envelope", Signatures: one, Help: "The bounding box.", Row: derived(func(g geom.Geometry) geom.Geometry { return g.Envelope().AsGeometry() })},
		{Names: "st_centroid", Signatures: one, Help: "The centre of mass.", Row: derived(func(g geom.Geometry) geom.Geometry { return g.Centroid().AsGeometry() })},
		{Names: "st_boundary", Signatures: one, Help: "The rings of an area, or the ends of a line.", Row: derived(geom.Geometry.Boundary)},
		{Names: "st_convexhull", Signatures: "binary, binary... -> binary", Help: "The least convex shape around the geometries.",
			Row: combined(func(all []geom.Geometry) (geom.Geometry, error) {
				return geom.NewGeometryCollection(all).ConvexHull(), nil
			})},
		{Names: "st_union", Signatures: "binary, binary... -> binary", Help: "The points that are in any of the geometries.", Row: combined(geom.UnionMany)},
		{Names: "st_intersection", Signatures: two, Help: "The points that are in both geometries.", Row: overlay(geom.Intersection)},
		{Names: "st_difference", Signatures: two, Help: "The points that are in the first geometry only.", Row: overlay(geom.Difference)},
		{Names: "st_symmetricdiff", Signatures: two, Help: "The points that are in one geometry only.", Row: overlay(geom.SymmetricDifference)},
		{Names: "st_buffer", Signatures: "binary, double -> binary", Help: "The circle of 96 sides around a point. Other shapes are refused.", Row: withGeometry(buffer)},
		{Names: "st_geometryn", Signatures: "binary, int -> binary", Help: "A part of a multiple geometry, counted from 1.", Row: withParts(func(r *Row, parts []geom.Geometry) {
			if n := r.int(1); 1 <= n && n <= int64(len(parts)) {
				r.setGeometry(parts[n-1], r.srid(0))
			}
		})},
		{Names: "st_startpoint", Signatures: one, Help: "A line's first point.", Row: ofLine(geom.LineString.StartPoint)},
		{Names: "st_endpoint", Signatures: one, Help: "A line's last point.", Row: ofLine(geom.LineString.EndPoint)},
		{Names: "st_exteriorring", Signatures: one, Help: "A polygon's outer ring.", Row: withGeometry(func(r *Row, g geom.Geometry) {
			if polygon, ok := g.AsPolygon(); ok {
				r.setGeometry(polygon.ExteriorRing().AsGeometry(), r.srid(0))
			}
		})},
	}
}

// sridMark starts a geometry that has a spatial reference. Four bytes of that follow, and then the WKB.
const sridMark = 'S'

func splitSRID(geometry []byte) (srid int32, wkb []byte) {
	if len(geometry) < 5 || geometry[0] != sridMark {
		return 0, geometry
	}
	return int32(binary.LittleEndian.Uint32(geometry[1:])), geometry[5:]
}

func appendSRID(dst []byte, srid int32) []byte {
	if srid == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint32(append(dst, sridMark), uint32(srid))
}

func (r *Row) srid(i int) int32 {
	srid, _ := splitSRID(r.bytes(i))
	return srid
}

func (r *Row) setGeometry(g geom.Geometry, srid int32) {
	r.setAppended(g.AppendWKB(appendSRID(r.out.Bytes, srid)))
}

func (r *Row) geometry(i int) (geom.Geometry, bool) {
	_, wkb := splitSRID(r.bytes(i))
	g, err := geom.UnmarshalWKB(wkb, geom.NoValidate{})
	if err != nil {
		r.fail("argument %d is not a geometry", i+1)
	}
	return g, err == nil
}

// geometries returns all the arguments, or nil if their spatial references differ.
func (r *Row) geometries() (all []geom.Geometry) {
	for i := range r.args {
		g, ok := r.geometry(i)
		if !ok || r.srid(i) != r.srid(0) {
			return nil
		}
		all = append(all, g)
	}
	return all
}

func withGeometry(body func(*Row, geom.Geometry)) func(*Row) {
	return func(r *Row) {
		if g, ok := r.geometry(0); ok {
			body(r, g)
		}
	}
}

func withPair(body func(r *Row, a, b geom.Geometry)) func(*Row) {
	return func(r *Row) {
		if pair := r.geometries(); pair != nil {
			body(r, pair[0], pair[1])
		}
	}
}

func withParts(body func(*Row, []geom.Geometry)) func(*Row) {
	return withGeometry(func(r *Row, g geom.Geometry) {
		if !g.IsPoint() && !g.IsLineString() && !g.IsPolygon() {
			body(r, g.Dump())
		}
	})
}

func derived(from func(geom.Geometry) geom.Geometry) func(*Row) {
	return withGeometry(func(r *Row, g geom.Geometry) { r.setGeometry(from(g), r.srid(0)) })
}

func combined(combine func([]geom.Geometry) (geom.Geometry, error)) func(*Row) {
	return func(r *Row) {
		if all := r.geometries(); all != nil {
			var g geom.Geometry
			g, r.err = combine(all)
			r.setGeometry(g, r.srid(0))
		}
	}
}

func overlay(combine func(a, b geom.Geometry) (geom.Geometry, error)) func(*Row) {
	return combined(func(pair []geom.Geometry) (geom.Geometry, error) { return combine(pair[0], pair[1]) })
}

func boundary(pick func(low, high geom.XY) float64) func(*Row) {
	return withGeometry(func(r *Row, g geom.Geometry) {
		if low, high, ok := g.Envelope().MinMaxXYs(); ok {
			r.setFloat(pick(low, high))
		}
	})
}

func ofPoint(pick func(geom.XY) float64) func(*Row) {
	return withGeometry(func(r *Row, g geom.Geometry) {
		point, _ := g.AsPoint()
		if xy, ok := point.XY(); ok {
			r.setFloat(pick(xy))
		}
	})
}

func ofLine(pick func(geom.LineString) geom.Point) func(*Row) {
	return withGeometry(func(r *Row, g geom.Geometry) {
		if line, ok := g.AsLineString(); ok {
			r.setGeometry(pick(line).AsGeometry(), r.srid(0))
		}
	})
}

func buffer(r *Row, g geom.Geometry) {
	const sides = 96
	point, isPoint := g.AsPoint()
	centre, present := point.XY()
	if !isPoint {
		r.fail("only a point is supported, not a %s", g.Type())
	}
	var circle geom.Polygon
	if radius := r.float(1); present && radius > 0 {
		var ring []float64
		for i := range sides + 1 {
			sin, cos := math.Sincos(2 * math.Pi * float64(i%sides) / sides)
			ring = append(ring, centre.X+radius*cos, centre.Y+radius*sin)
		}
		circle = geom.NewPolygon([]geom.LineString{lineOf(ring)})
	}
	r.setGeometry(circle.AsGeometry(), r.srid(0))
}
