package imports

import (
	"context"
	"hash/maphash"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/compact"
	"github.com/tidings/tidings/internal/lib/spreadsheet"
)

// evidence is what an import knows beyond the batch in hand. Most files need none of it, so each part is
// read only when a batch has asked for it, outside the transaction. Texts are kept as hashes, to bound the memory.
type evidence struct {
	seed maphash.Seed
	// names has the business unit's people, by their nameKey. It is nil until it is read.
	names map[uint64][]directory.Ref
	// file has each id and address of the file, and each name with its addresses. It is nil until it is read.
	file map[uint64]struct{}

	wantsNames, wantsFile bool

	// rows has the row that last spoke of each person in this run.
	// In one of 70,000 imports of a million, a note takes two people for one.
	rows compact.Table
}

func newEvidence() *evidence {
	return &evidence{seed: maphash.MakeSeed(), rows: compact.NewTable(spreadsheet.MaxRows)}
}

func (e *evidence) hash(text string) uint64 { return maphash.String(e.seed, text) }

// maxNamesakes is how many people may have a name before it says nothing.
const maxNamesakes = 20

// namesakes returns those who had a name before the import made anyone.
func (e *evidence) namesakes(name string) []directory.Ref {
	if e.names == nil && name != "" {
		e.wantsNames = true
	}
	if len(e.names) == 0 || name == "" {
		return nil
	}
	found := e.names[e.hash(nameKey(name))]
	if len(found) > maxNamesakes {
		return nil
	}
	return found
}

func (e *evidence) fileHas(text string) bool {
	if e.file == nil {
		e.wantsFile = true
	}
	_, has := e.file[e.hash(strings.ToLower(text))]
	return has
}

// hasOwnRow reports whether a row has someone's name with one of their addresses.
func (e *evidence) hasOwnRow(r *directory.Recipient) bool {
	name := nameKey(r.Name)
	return (r.Email != "" && e.fileHas(name+"\n"+r.Email)) || (r.Phone != "" && e.fileHas(name+"\n"+r.Phone))
}

func (e *evidence) hasID(id string) bool { return e.fileHas("\n\n" + id) }

func (e *evidence) isWanting() bool { return e.wantsNames || e.wantsFile }

// gather reads what was asked for.
func (r *run) gather(ctx context.Context) error {
	e := r.evidence
	if e.wantsNames {
		e.names, e.wantsNames = map[uint64][]directory.Ref{}, false
		err := r.People.EachName(ctx, r.job.BusinessUnit, func(ref directory.Ref, name string) {
			hash := e.hash(nameKey(name))
			if len(e.names[hash]) <= maxNamesakes {
				e.names[hash] = append(e.names[hash], ref)
			}
		})
		if err != nil {
			return err
		}
	}
	if !e.wantsFile {
		return nil
	}
	e.file, e.wantsFile = map[uint64]struct{}{}, false
	for row, err := range r.sheet.Rows(r.layout.separator) {
		if err != nil {
			return err
		}
		if row.Number <= r.layout.headerRow {
			continue
		}
		p := r.layout.read(row, r.region)
		name := nameKey(p.Name)
		for _, text := range [...]string{p.Email, p.Phone, name + "\n" + p.Email, name + "\n" + p.Phone, "\n\n" + p.ID} {
			e.file[e.hash(strings.ToLower(text))] = struct{}{}
		}
	}
	return nil
}
