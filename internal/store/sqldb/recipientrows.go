package sqldb

import (
	"slices"

	"github.com/tidings/tidings/internal/directory"
)

// This file writes recipients, of whom an import brings thousands at a time.

const writtenColumns = `ref, name, email, phone, locale, time_zone, active, attributes, details, words, facets,
	quiet_hours`

var (
	insertRecipient = rowInsert{table: "recipients", columns: writtenColumns}.query()
	putRecipient    = rowInsert{
		table:   "recipients",
		columns: writtenColumns,
		onConflict: `(ref) DO UPDATE SET name = excluded.name, email = excluded.email, phone = excluded.phone,
			locale = excluded.locale, time_zone = excluded.time_zone, active = excluded.active,
			attributes = excluded.attributes, details = excluded.details, words = excluded.words,
			facets = excluded.facets, quiet_hours = excluded.quiet_hours`,
	}.query()
)

// prepareRows makes rows while earlier ones are being written, which takes about as long. All must be received.
func (s directoryStore) prepareRows(recipients []*directory.Recipient, areNew bool) <-chan []*statement {
	const rowsInPart = 10 * rowsAtOnce
	query := putRecipient
	if areNew {
		query = insertRecipient
	}
	parts := make(chan []*statement, 1)
	go func() {
		defer close(parts)
		for part := range slices.Chunk(recipients, rowsInPart) {
			parts <- s.rowsOf(query, part)
		}
	}()
	return parts
}

func (s directoryStore) rowsOf(query *rowQuery, recipients []*directory.Recipient) []*statement {
	rows := make([]*statement, len(recipients))
	var details any
	for i, r := range recipients {
		if i == 0 || !haveSameDetails(r, recipients[i-1]) {
			details = jsonText(recipientDetails{r.UserIDs, r.BusinessUnits, r.Sites, r.Links})
		}
		words, facets := r.Searchable()
		rows[i] = s.db.row(
			query,
			r.Ref().String(),
			r.Name,
			r.Email,
			r.Phone,
			r.Locale,
			r.TimeZone,
			r.Active,
			string(r.Member().Attributes),
			details,
			words,
			facets,
			optionalJSON(r.QuietHours),
		)
	}
	return rows
}

func haveSameDetails(a, b *directory.Recipient) bool {
	return slices.Equal(a.UserIDs, b.UserIDs) && slices.Equal(a.BusinessUnits, b.BusinessUnits) &&
		slices.Equal(a.Sites, b.Sites) && slices.Equal(a.Links, b.Links)
}

// areAllNew reports whether a change only adds people to one business unit, all or none of them to a group, and
// nobody stored has an id between theirs. Such rows need no check for a conflict, and a range of ids names them all.
func areAllNew(t *transaction, present map[directory.Ref]*directory.Recipient, c directory.Changes) bool {
	if len(c.Put) < rowsAtOnce || len(c.Merged)+len(c.Remove)+len(c.Leave) > 0 {
		return false
	}
	if len(c.Join) > 0 && len(c.Join) != len(c.Put) {
		return false
	}
	first, last := c.Put[0], c.Put[len(c.Put)-1]
	for i, r := range c.Put {
		isInOrder := i == 0 || r.Kind == first.Kind && c.Put[i-1].ID < r.ID
		isAlike := len(r.BusinessUnits) == 1 && r.In(first.BusinessUnits[0])
		if !isInOrder || !isAlike || present[r.Ref()] != nil || len(c.Join) > 0 && c.Join[i] != r.Ref() {
			return false
		}
	}
	const between = `SELECT ref FROM recipients WHERE ref BETWEEN ? AND ? LIMIT 1`
	return len(selectIn(t, scanValue[string], between, first.Ref().String(), last.Ref().String())) == 0
}

// admit gives those of areAllNew, once they are stored, their business unit and their group.
func (s directoryStore) admit(t *transaction, c directory.Changes) {
	unit := c.Put[0].BusinessUnits[0]
	first, last := c.Put[0].Ref().String(), c.Put[len(c.Put)-1].Ref().String()
	t.exec(`INSERT INTO memberships (business_unit, ref, active)
		SELECT ?, ref, active FROM recipients WHERE ref BETWEEN ? AND ?`, unit, first, last)
	s.changeMembers(t, directory.Changes{Group: c.Group})
	if len(c.Join) > 0 {
		t.exec(`INSERT INTO group_members (business_unit, group_id, ref)
			SELECT ?, ?, ref FROM recipients WHERE ref BETWEEN ? AND ?`, c.Group.BusinessUnit, c.Group.ID, first, last)
	}
}
