package imports

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/compact"
	"github.com/tidings/tidings/internal/lib/spreadsheet"
)

// imagined stands in for the directory in a dry run, which stores nobody. It keeps those whom a batch would have
// made or changed, for as long as a later row has their id or one of their addresses.
type imagined struct {
	seed maphash.Seed
	// lastRows has the last row in which each id and address stands.
	lastRows compact.Table
	byKey    map[string][]*directory.Recipient
	// latest is nil for an id that a row has taken away.
	latest map[directory.Ref]*directory.Recipient
}

func keysOf(id, email, phone string) []string {
	keys := []string{"\n" + id, strings.ToLower(email), phone}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" || key == "\n" })
}

// imagine reads the whole file.
func (r *run) imagine() (*imagined, error) {
	im := &imagined{
		seed:     maphash.MakeSeed(),
		lastRows: compact.NewTable(spreadsheet.MaxRows),
		byKey:    map[string][]*directory.Recipient{},
		latest:   map[directory.Ref]*directory.Recipient{},
	}
	for row, err := range r.sheet.Rows(r.layout.separator) {
		if err != nil {
			return nil, err
		}
		p := r.layout.read(row, r.region)
		for _, key := range keysOf(p.ID, p.Email, p.Phone) {
			im.lastRows.Set(maphash.String(im.seed, key), row.Number)
		}
	}
	return im, nil
}

func (im *imagined) comesAfter(key string, row int) bool {
	return im.lastRows.Get(maphash.String(im.seed, key)) > row
}

// layOver returns whom the rows would match if the batches before them had been stored.
func (im *imagined) layOver(
	stored map[directory.Ref]*directory.Recipient,
	people []*person,
) map[directory.Ref]*directory.Recipient {
	present := maps.Clone(stored)
	if present == nil {
		present = map[directory.Ref]*directory.Recipient{}
	}
	for _, p := range people {
		for _, key := range keysOf(p.ID, p.Email, p.Phone) {
			for _, earlier := range im.byKey[key] {
				present[earlier.Ref()] = earlier
			}
		}
	}
	for ref := range present {
		if latest, isKnown := im.latest[ref]; isKnown {
			present[ref] = latest
		}
	}
	maps.DeleteFunc(present, func(_ directory.Ref, r *directory.Recipient) bool { return r == nil })
	return present
}

// keep takes in a batch that ended at a row.
func (im *imagined) keep(outcomes []outcome, row int) {
	for _, o := range outcomes {
		if o.after == nil {
			continue
		}
		if o.stored != nil && o.stored.Ref() != o.ref {
			im.latest[o.stored.Ref()] = nil
		}
		_, isWanted := im.latest[o.ref]
		for _, key := range keysOf(o.after.ID, o.after.Email, o.after.Phone) {
			if !im.comesAfter(key, row) {
				delete(im.byKey, key)
				continue
			}
			isWanted = true
			if len(im.byKey[key]) <= maxSharers {
				im.byKey[key] = append(im.byKey[key], o.after)
			}
		}
		if isWanted {
			im.latest[o.ref] = o.after
		}
	}
}
