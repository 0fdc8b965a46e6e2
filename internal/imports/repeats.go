package imports

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/table"
)

const maxNotes = 100

// repeats finds the rows of one file that are about the same person and say different things, in 16 bytes a row.
type repeats struct {
	seed maphash.Seed
	// identifying are the positions of the id, email and phone columns, in that order.
	identifying []int
	rows        []sighting
}

type sighting struct {
	who          uint64
	row, content uint32
}

func newRepeats(columns []Column) *repeats {
	r := &repeats{seed: maphash.MakeSeed()}
	for _, field := range []string{fieldID, fieldEmail, fieldPhone} {
		if i := slices.IndexFunc(columns, func(c Column) bool { return c.Field == field }); i >= 0 {
			r.identifying = append(r.identifying, i)
		}
	}
	return r
}

func (r *repeats) add(row table.Row) {
	for _, i := range r.identifying {
		if i < len(row.Cells) && !isBlank(row.Cells[i]) {
			who := maphash.String(r.seed, strings.ToLower(strings.TrimSpace(row.Cells[i])))
			rest := strings.Join(slices.Concat(row.Cells[:i], row.Cells[i+1:]), "\x00")
			r.rows = append(r.rows, sighting{who, uint32(row.Number), uint32(maphash.String(r.seed, rest))})
			return
		}
	}
}

// notes names the first of the rows that overwrite an earlier one.
func (r *repeats) notes() []string {
	slices.SortFunc(r.rows, func(a, b sighting) int { return cmp.Or(cmp.Compare(a.who, b.who), cmp.Compare(a.row, b.row)) })
	var pairs [][2]uint32
	for i := 1; i < len(r.rows); i++ {
		if earlier, later := r.rows[i-1], r.rows[i]; earlier.who == later.who && earlier.content != later.content {
			pairs = append(pairs, [2]uint32{earlier.row, later.row})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]uint32) int { return cmp.Compare(a[1], b[1]) })
	var notes []string
	for _, pair := range pairs[:min(len(pairs), maxNotes)] {
		notes = append(notes, fmt.Sprintf("Rows %d and %d have the same id or address, and are taken for one person; the later row's values stand. Two people need two ids", pair[0], pair[1]))
	}
	if len(pairs) > maxNotes {
		notes = append(notes, fmt.Sprintf("%d more rows repeat an earlier one", len(pairs)-maxNotes))
	}
	return notes
}
