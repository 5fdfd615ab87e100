package udf

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/peterstace/simplefeatures/geom"
	"github.com/peterstace/simplefeatures/rtree"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/schema"
)

// relation is a test of two geometries that cannot hold if their bounding boxes are apart.
type relation struct {
	holds func(a, b geom.Geometry) (bool, error)
	// areaFirst and pointFirst are where a point must lie for it to hold between an area and that point, in each order.
	areaFirst, pointFirst place
}

func intersects(a, b geom.Geometry) (bool, error) { return geom.Intersects(a, b), nil }

var relations = map[string]relation{
	"st_contains":   {geom.Contains, inside, 0},
	"st_within":     {geom.Within, 0, inside},
	"st_intersects": {intersects, inside | onBoundary, inside | onBoundary},
	"st_touches":    {geom.Touches, onBoundary, onBoundary},
	"st_crosses":    {holds: geom.Crosses},
	"st_overlaps":   {holds: geom.Overlaps},
	"st_equals":     {holds: geom.Equals},
}

func (rel relation) swapped() relation {
	return relation{func(a, b geom.Geometry) (bool, error) { return rel.holds(b, a) }, rel.pointFirst, rel.areaFirst}
}

func (rel relation) test(r *Row) bool {
	sridA, a := splitSRID(r.bytes(0))
	sridB, b := splitSRID(r.bytes(1))
	if sridA != sridB {
		return false
	}
	wanted := rel.areaFirst
	p, isPoint := pointOf(b)
	if !isPoint {
		p, isPoint = pointOf(a)
		a, wanted = b, rel.pointFirst
	}
	if isPoint {
		if where, isArea := locateInArea(a, p); isArea {
			return where&wanted != 0
		}
	}
	first, okA := r.geometry(0)
	second, okB := r.geometry(1)
	if !okA || !okB || !first.Envelope().Intersects(second.Envelope()) {
		return false
	}
	result, err := rel.holds(first, second)
	r.err = err
	return result
}

func relate(c *Call) plan.Expr {
	rel := relations[c.Name]
	return c.rowsWithNulls(func(r *Row) { r.setBool(!r.anyNull() && rel.test(r)) })
}

// IsSpatial reports whether e is a relation between geometries that an index can answer.
func IsSpatial(e plan.Expr) bool {
	c, ok := e.(*plan.Call)
	return ok && relations[c.Name].holds != nil
}

// SpatialIndex is an R-tree of the values of Shape, in which a join finds those that are related to Sought.
type SpatialIndex struct {
	Shape, Sought plan.Expr
	relation      relation // with Shape first
	built         atomic.Pointer[shapeTree]
}

// SpatialIndexes returns the two ways to index a spatial relation. The first is of the operand that is likelier to hold areas.
func SpatialIndexes(e plan.Expr) []*SpatialIndex {
	c := e.(*plan.Call)
	rel := relations[c.Name]
	ways := []*SpatialIndex{{Shape: c.Args[0], Sought: c.Args[1], relation: rel}, {Shape: c.Args[1], Sought: c.Args[0], relation: rel.swapped()}}
	if first, ok := c.Args[0].(*plan.Call); c.Name == "st_within" || ok && first.Name == "st_point" {
		slices.Reverse(ways)
	}
	return ways
}

func (x *SpatialIndex) call(step string, result schema.Type, args ...plan.Expr) *Call {
	return &Call{Name: fmt.Sprintf("%s@%p", step, x), Args: args, Result: result}
}

// Build returns an aggregate that fills the index with numbered shapes. It is NULL if there are none.
func (x *SpatialIndex) Build(number, shape plan.Expr) plan.Expr {
	return x.call("spatial_index", bigintType, number, shape).accumulate(func() plan.Accumulator { return &shapeTree{index: x} })
}

// Search returns an array of the numbers of the related shapes. built is Build's result, and makes the search wait for it.
func (x *SpatialIndex) Search(built plan.Expr) plan.Expr {
	return x.call("spatial_search", schema.ArrayOf(bigintType), x.Sought, built).vectors("", eachRow("a spatial join", func(r *Row) {
		x.built.Load().search(r)
		r.out.EndEntry()
	}, false))
}

type shapeTree struct {
	index  *SpatialIndex
	shapes []indexedShape
	tree   *rtree.RTree
}

type indexedShape struct {
	number int64
	srid   int32
	area   *preparedArea // nil for other shapes
	geom.Geometry
}

func (t *shapeTree) Add(args []plan.Input, row int) error {
	r := &Row{args: args, at: row}
	if r.null(1) {
		return nil
	}
	if g, ok := r.geometry(1); ok && !g.IsEmpty() {
		srid, wkb := splitSRID(r.bytes(1))
		t.shapes = append(t.shapes, indexedShape{r.int(0), srid, prepareArea(wkb, g.Envelope()), g})
	}
	return r.err
}

func (t *shapeTree) Merge(other plan.Accumulator) {
	t.shapes = append(t.shapes, other.(*shapeTree).shapes...)
}

func (t *shapeTree) Result(out *batch.Vector) {
	items := make([]rtree.BulkItem, len(t.shapes))
	for i, s := range t.shapes {
		items[i].Box, _ = s.Envelope().AsBox()
		items[i].RecordID = i
	}
	t.tree = rtree.BulkLoad(items)
	t.index.built.Store(t)
	out.AppendInt(int64(len(items)))
}

func (t *shapeTree) search(r *Row) {
	srid, wkb := splitSRID(r.bytes(0))
	p, isPoint := pointOf(wkb)
	box, parsed := rtree.Box{MinX: p.X, MinY: p.Y, MaxX: p.X, MaxY: p.Y}, !isPoint
	var sought geom.Geometry
	if parsed {
		var ok bool
		sought, _ = r.geometry(0)
		if box, ok = sought.Envelope().AsBox(); !ok {
			return
		}
	}
	r.err = t.tree.RangeSearch(box, func(i int) (err error) {
		var related bool
		switch s := &t.shapes[i]; {
		case s.srid != srid:
		case isPoint && s.area != nil:
			related = s.area.locate(p)&t.index.relation.areaFirst != 0
		default:
			if !parsed {
				sought, parsed = p.AsPoint().AsGeometry(), true
			}
			related, err = t.index.relation.holds(s.Geometry, sought)
		}
		if related {
			r.out.Children[0].AppendInt(t.shapes[i].number)
		}
		return err
	})
}
