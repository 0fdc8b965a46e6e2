package imports

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/input"
)

const maxAttributeBytes = 32 << 10

// merger lays one batch of rows over the recipients that they match.
type merger struct {
	job     *Job
	present map[directory.Ref]*directory.Recipient
	// byAddress has those of the business unit, under each email address and phone number that they have had.
	byAddress map[string][]directory.Ref
	changed   map[directory.Ref]bool

	changes  directory.Changes
	created  []*person
	rejected []Rejection
}

func matchOf(kind directory.Kind, people []*person) directory.Match {
	var m directory.Match
	for _, p := range people {
		switch {
		case p.fault != "":
		case p.ID != "":
			m.Refs = append(m.Refs, directory.Ref{Kind: kind, ID: p.ID})
		default:
			if p.Email != "" {
				m.Emails = append(m.Emails, p.Email)
			}
			if p.Phone != "" {
				m.Phones = append(m.Phones, p.Phone)
			}
		}
	}
	return m
}

func merge(job *Job, people []*person, present map[directory.Ref]*directory.Recipient) *merger {
	m := &merger{job: job, present: present, byAddress: map[string][]directory.Ref{}, changed: map[directory.Ref]bool{}}
	m.changes.Group = directory.Group{ID: job.Group, BusinessUnit: job.BusinessUnit, Name: job.Group}
	for _, r := range present {
		m.index(r)
	}
	m.present = maps.Clone(present) // the store compares what is put with what it read
	for _, p := range people {
		if fault := m.apply(p); fault != "" {
			m.rejected = append(m.rejected, Rejection{Row: p.row, Reason: fault})
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(m.changed), directory.Ref.Compare) {
		m.changes.Put = append(m.changes.Put, m.present[ref])
	}
	return m
}

func (m *merger) index(r *directory.Recipient) {
	for _, address := range [...]string{strings.ToLower(r.Email), r.Phone} {
		if address != "" && r.In(m.job.BusinessUnit) && !slices.Contains(m.byAddress[address], r.Ref()) {
			m.byAddress[address] = append(m.byAddress[address], r.Ref())
		}
	}
}

// apply returns why the row cannot go in, if it cannot.
func (m *merger) apply(p *person) string {
	if p.fault != "" {
		return p.fault
	}
	ref, fault := m.identify(p)
	before := m.present[ref]
	if fault != "" {
		return fault
	} else if before != nil && !before.In(m.job.BusinessUnit) {
		return fmt.Sprintf("the id %q belongs to another business unit", ref.ID)
	}
	after := &directory.Recipient{Kind: ref.Kind, ID: ref.ID, BusinessUnits: []string{m.job.BusinessUnit}, Active: true}
	if before != nil {
		*after = *before
	}
	if changed := p.layOver(after); changed || before == nil {
		switch {
		case m.job.ByUnit && len(after.BusinessUnits) > 1:
			return fmt.Sprintf("%s is shared with another business unit, so only an installation key may change it", ref)
		case isTooLarge(after.Attributes):
			return fmt.Sprintf("its attributes would hold more than %d KiB", maxAttributeBytes>>10)
		}
		m.present[ref], m.changed[ref] = after, true
		m.index(after)
	}
	if before == nil || ref == m.newRef(p) { // the second is a batch that runs again
		m.created = append(m.created, p)
	}
	if m.job.Group != "" {
		m.changes.Join = append(m.changes.Join, ref)
	}
	return ""
}

func isTooLarge(attributes input.Object) bool {
	size := 0
	for name, value := range attributes {
		text, isText := value.(string)
		if !isText {
			return attributes.Size() > maxAttributeBytes
		}
		size += len(name) + len(text) + len(`"":"",`)
	}
	return size > maxAttributeBytes
}

// identify finds a row's recipient by id, else by email address, else by a phone number that is nobody else's.
func (m *merger) identify(p *person) (directory.Ref, string) {
	if p.ID != "" {
		return directory.Ref{Kind: m.job.Kind, ID: p.ID}, ""
	}
	address := strings.ToLower(p.Email)
	found := m.filter(m.byAddress[address], func(r *directory.Recipient) bool { return strings.EqualFold(r.Email, p.Email) })
	if len(found) == 0 {
		address = p.Phone
		found = m.filter(m.byAddress[address], func(r *directory.Recipient) bool { return r.Phone == p.Phone && p.mayBe(r) })
	}
	for _, prefer := range []func(*directory.Recipient) bool{
		func(r *directory.Recipient) bool { return r.Kind == m.job.Kind },
		func(r *directory.Recipient) bool { return directory.Fold(r.Name) == directory.Fold(p.Name) },
	} {
		if preferred := m.filter(found, prefer); len(preferred) > 0 {
			found = preferred
		}
	}
	switch len(found) {
	case 0:
		return m.newRef(p), ""
	case 1:
		return found[0], ""
	}
	return directory.Ref{}, fmt.Sprintf("%d recipients have the address %s; add an ID column to say which is meant", len(found), address)
}

// mayBe reports whether someone with the row's phone number is its person. A household may share one.
func (p *person) mayBe(r *directory.Recipient) bool {
	if p.Email == "" && r.Email == "" {
		return true
	}
	return (p.Email == "" || r.Email == "") && (p.Name == "" || r.Name == "" || directory.Fold(p.Name) == directory.Fold(r.Name))
}

func (m *merger) filter(refs []directory.Ref, keep func(*directory.Recipient) bool) []directory.Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref directory.Ref) bool { return !keep(m.present[ref]) })
}

// newRef gives ids in the order of the rows, which keeps them together in every index.
func (m *merger) newRef(p *person) directory.Ref {
	const sevenDigits = 10_000_000
	return directory.Ref{Kind: m.job.Kind, ID: m.job.ID[:17] + strconv.Itoa(sevenDigits + p.row)[1:]}
}

// layOver writes what the row says into a copy of a recipient, and reports whether anything changed.
func (p *person) layOver(r *directory.Recipient) (changed bool) {
	set := func(field *string, value string) {
		if value != "" && value != *field {
			*field, changed = value, true
		}
	}
	set(&r.Name, p.Name)
	set(&r.Phone, p.Phone)
	set(&r.Locale, p.Locale)
	set(&r.TimeZone, p.TimeZone)
	if !strings.EqualFold(r.Email, p.Email) {
		set(&r.Email, p.Email)
	}
	if len(r.Attributes) == 0 {
		r.Attributes = p.Attributes
		return changed || len(p.Attributes) > 0
	}
	stored := r.Attributes
	r.Attributes = maps.Clone(stored)
	for name, value := range p.Attributes {
		name = spelledAsIn(stored, name)
		if old, present := stored[name]; !present || fmt.Sprint(old) != value {
			r.Attributes[name], changed = value, true
		}
	}
	return changed
}

// spelledAsIn keeps the letter case that an attribute has already, which templates rely on.
func spelledAsIn(attributes input.Object, name string) string {
	if _, present := attributes[name]; !present {
		for other := range attributes {
			if strings.EqualFold(other, name) {
				return other
			}
		}
	}
	return name
}
