package event

import (
	"slices"
	"strconv"
	"testing"
)

func TestSharedRowsAreBoundedAndNameEachEventOnce(t *testing.T) {
	for name, c := range map[string]struct {
		count, size int
		want        []int
	}{
		"few":   {count: 3, size: 100, want: []int{1, 1, 1}},
		"many":  {count: 230, size: 100, want: []int{100, 100, 30}},
		"large": {count: 20, size: mostBytesInRow / 8, want: []int{8, 8, 4}},
		"huge":  {count: 20, size: 2 * mostBytesInRow, want: slices.Repeat([]int{1}, 20)},
	} {
		records := []*Record{{Key: "stranger", Envelope: Envelope{BusinessUnit: "south"}}}
		var keys, named []string
		for i := range c.count {
			keys = append(keys, strconv.Itoa(i))
			records = append(records, &Record{Key: keys[i], Envelope: Envelope{BusinessUnit: "north"}, size: c.size})
		}
		var sizes []int
		for _, row := range sharedRows(records) {
			if row.Unit == "north" {
				sizes = append(sizes, len(keysOf(row)))
				named = append(named, keysOf(row)...)
			}
		}
		if !slices.Equal(sizes, c.want) || !slices.Equal(named, keys) {
			t.Errorf("%s: the rows have %v events, which are %v", name, sizes, named)
		}
	}
}
