package jsonindex

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"unicode/utf8"
)

// An array or object with no more children than this is searched from its start.
const fewChildren = 16

// A table makes lookups in a large array or object take constant time. It is
// built by the first lookup that needs it.
type table struct {
	length int
	nodes  []Node // an array's items, or a hash table of an object's names
}

var seed = maphash.MakeSeed()

// Items yields the items of an array.
func (d *Document) Items(array Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for item, end := d.children(array); item < end && yield(item); {
			item = d.after(item)
		}
	}
}

// Members yields an object's names and values in the order of the text. Where a
// name is repeated only the last counts, as in most JSON libraries.
func (d *Document) Members(object Node) iter.Seq2[Node, Node] {
	return func(yield func(name, value Node) bool) {
		for name, end := d.children(object); name < end; {
			value := d.after(name)
			next := d.after(value)
			last := value
			if next < end {
				last, _ = d.Member(object, d.String(name))
			}
			if last != value {
				d.meter.Spend(tokenCost) // the caller pays only for the members that it sees
			} else if !yield(name, value) {
				return
			}
			name = next
		}
	}
}

// Len returns how many items or members an array or object has.
func (d *Document) Len(n Node) int {
	if t := d.table(n); t != nil {
		return t.length
	}
	length := 0
	if d.Kind(n) == '[' {
		for range d.Items(n) {
			length++
		}
		return length
	}
	for range d.Members(n) {
		length++
	}
	return length
}

// Item returns an array's item at an index from 0 to Len-1.
func (d *Document) Item(array Node, i int) Node {
	if i <= fewChildren {
		item, _ := d.children(array)
		for range i {
			item = d.after(item)
		}
		return item
	}
	t := d.table(array)
	if t.nodes == nil {
		d.meter.Pace(4 * int64(t.length))
		t.nodes = make([]Node, 0, t.length)
		for item := range d.Items(array) {
			t.nodes = append(t.nodes, item)
		}
	}
	return t.nodes[i]
}

// Member returns the value that an object has for a name.
func (d *Document) Member(object Node, name string) (value Node, found bool) {
	if t := d.table(object); t != nil {
		if at := *d.place(t, name); at != 0 {
			return d.after(at), true
		}
		return 0, false
	}
	for at, end := d.children(object); at < end; at = d.after(d.after(at)) {
		if d.meter.Spend(4); !d.mayBeNamed(at, name) {
			continue
		}
		if d.meter.Spend(int64(min(len(d.Literal(at)), tagLong))); d.String(at) == name {
			value, found = d.after(at), true
		}
	}
	return value, found
}

// mayBeNamed tells most names apart by their first byte, without decoding them.
func (d *Document) mayBeNamed(n Node, name string) bool {
	first := d.Literal(n)[1]
	return name == "" || first == name[0] || first == '\\' || first >= utf8.RuneSelf
}

// place returns where a name is in a hash table, or the free place where it belongs.
func (d *Document) place(t *table, name string) *Node {
	for i := maphash.String(seed, name); ; i++ {
		if at := &t.nodes[i&uint64(len(t.nodes)-1)]; *at == 0 || d.String(*at) == name {
			return at
		}
	}
}

// table returns nil for an array or object with few children.
func (d *Document) table(n Node) *table {
	first, end := d.children(n)
	few, isObject := fewChildren, d.Kind(n) == '{'
	if isObject {
		few *= 2
	}
	if int(end-first) <= few {
		return nil
	}
	if t := d.tables[n]; t != nil {
		return t
	}
	t := &table{}
	for child := first; child < end; child = d.after(child) {
		d.meter.Pace(3)
		t.length++
	}
	if t.length <= few {
		return nil
	}
	if isObject {
		t.nodes, t.length = make([]Node, 1<<bits.Len(uint(t.length*2/3))), 0
		for name := first; name < end; name = d.after(d.after(name)) {
			d.meter.Pace(2 * tokenCost)
			at := d.place(t, d.String(name))
			if *at == 0 {
				t.length++
			}
			*at = name
		}
	}
	if d.tables == nil {
		d.tables = map[Node]*table{}
	}
	d.tables[n] = t
	return t
}
