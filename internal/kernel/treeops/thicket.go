package treeops

import "math"

const (
	// ShareLanes is the number of classes that are summed at once.
	ShareLanes = 8

	descentLanes = 10 // rows that go down a tree in step
	pageSize     = 8  // columns of one row that are stored together
	leafKey      = math.MaxUint32
)

// OrderKey returns a number that sorts as value does. NaN ranks with -Inf.
func OrderKey(value float32) uint32 {
	const sign, infinity = 1 << 31, 0x7F800000
	bits := math.Float32bits(value)
	size := bits &^ sign
	negative := uint32(int32(bits) >> 31)
	key := sign + (size ^ negative - negative)
	if size > infinity {
		key = sign - infinity
	}
	return key
}

// KeyValue is the inverse of OrderKey.
func KeyValue(key uint32) float32 {
	const sign = 1 << 31
	if key >= sign {
		return math.Float32frombits(key - sign)
	}
	return -math.Float32frombits(sign - key)
}

// test is passed by the rows whose key at offset is above key. None passes a leaf's.
type test struct{ key, offset uint32 }

// keyOffset returns where a column is in a row's keys. The rows of a group take
// turns page by page, which puts each at a fixed distance from the next.
func keyOffset(column int) int { return column/pageSize*pageSize*descentLanes + column%pageSize }

// Thicket is deep trees with class shares in their leaves. A node's two children
// are neighbours, and a leaf is its own child, so a step needs no branch.
type Thicket struct {
	width, classes int
	groupSize      int // of keys
	roots          []uint32
	tests          []test
	next           []uint32 // the left child
	starts         []uint32 // of a leaf's shares
	shares         []float32
}

// NewThicket returns a thicket with room for the given number of nodes. Each
// leaf will name one row of shares, which has a value per class.
func NewThicket(width, classes, nodes int, shares []float32) *Thicket {
	return &Thicket{
		width: width, classes: classes, groupSize: (width + pageSize - 1) / pageSize * pageSize * descentLanes,
		tests: make([]test, 0, nodes), next: make([]uint32, 0, nodes), starts: make([]uint32, 0, nodes),
		shares: append(shares[:len(shares):len(shares)], make([]float32, ShareLanes)...),
	}
}

func (t *Thicket) addNode() uint32 {
	node := uint32(len(t.tests))
	t.tests, t.next, t.starts = append(t.tests, test{key: leafKey}), append(t.next, node), append(t.starts, 0)
	return node
}

// AddTree returns the root of a new tree, a leaf for now.
func (t *Thicket) AddTree() uint32 {
	t.roots = append(t.roots, t.addNode())
	return t.roots[len(t.roots)-1]
}

// Split gives a leaf two children. Rows above the threshold go right.
func (t *Thicket) Split(node uint32, column int, threshold float32) (left, right uint32) {
	if column < 0 || column >= t.width {
		panic("treeops: column out of range")
	}
	left, right = t.addNode(), t.addNode()
	t.tests[node], t.next[node] = test{OrderKey(threshold), uint32(keyOffset(column))}, left
	return left, right
}

// SetLeaf names a leaf's row of shares.
func (t *Thicket) SetLeaf(node uint32, row int) {
	_ = t.shares[(row+1)*t.classes+ShareLanes-1]
	t.starts[node] = uint32(row * t.classes)
}

// ThicketWalker is one goroutine's working memory for a Thicket.
type ThicketWalker struct {
	*Thicket
	keys    []uint32 // by group of rows, then page, then row
	reached []uint32
	sums    [][ShareLanes]float32 // by page of classes, then row
}

// NewWalker returns working memory for one goroutine.
func (t *Thicket) NewWalker() *ThicketWalker {
	// More rows repay the fetching of a tree; a lone tree stays in the cache.
	rows := min(8+4*len(t.roots), 52) * descentLanes
	return &ThicketWalker{
		t, make([]uint32, rows/descentLanes*t.groupSize), make([]uint32, rows),
		make([][ShareLanes]float32, (t.classes+ShareLanes-1)/ShareLanes*rows),
	}
}

// Predict stores, for each row, the mean of the shares in the leaves that it reaches.
func (w *ThicketWalker) Predict(dst, rows []float32) {
	for left := len(rows) / w.width; left > 0; {
		n := min(left, len(w.reached))
		w.load(rows[:n*w.width])
		sums := w.sums[:n*(len(w.sums)/len(w.reached))]
		clear(sums)
		for _, root := range w.roots {
			w.descend(w.reached[:n], root)
			for page := 0; page*ShareLanes < w.classes; page++ {
				addShares(sums[page*n:], w.reached[:n], w.starts, w.shares[page*ShareLanes:])
			}
		}
		for first := 0; first < w.classes; first, sums = first+ShareLanes, sums[n:] {
			storeMeans(dst[first:n*w.classes], w.classes, sums[:n], min(ShareLanes, w.classes-first), float32(len(w.roots)))
		}
		dst, rows, left = dst[n*w.classes:], rows[n*w.width:], left-n
	}
}

func (w *ThicketWalker) rowKeys(row int) []uint32 {
	return w.keys[row/descentLanes*w.groupSize+row%descentLanes*pageSize:]
}

func (w *ThicketWalker) load(rows []float32) {
	if w.loadVector(w.keys, rows) {
		return
	}
	for row := range len(rows) / w.width {
		keys := w.rowKeys(row)
		for column, value := range rows[row*w.width:][:w.width] {
			keys[keyOffset(column)] = OrderKey(value)
		}
	}
}

// storeMeans divides the first lanes of each row's sums by count. Rows are stride apart in dst.
func storeMeans(dst []float32, stride int, sums [][ShareLanes]float32, lanes int, count float32) {
	for row := storeMeansVector(dst, stride, sums, lanes, count); row < len(sums); row++ {
		for lane, sum := range sums[row][:lanes] {
			dst[row*stride+lane] = sum / count
		}
	}
}

func (w *ThicketWalker) descend(reached []uint32, root uint32) {
	const fewestInStep = 3
	if len(reached) >= fewestInStep && w.descendVector(reached, w.keys, root) {
		return
	}
	tests, next := w.tests, w.next
	for row := range reached {
		keys, node := w.rowKeys(row), root
		for t := tests[node]; t.key != leafKey; t = tests[node] {
			node = next[node] + uint32(oneIf(keys[t.offset] > t.key))
		}
		reached[row] = node
	}
}

func addShares(sums [][ShareLanes]float32, reached, starts []uint32, shares []float32) {
	if addSharesVector(sums, reached, starts, shares) {
		return
	}
	for row, leaf := range reached {
		for lane, share := range (*[ShareLanes]float32)(shares[starts[leaf]:]) {
			sums[row][lane] += share
		}
	}
}
