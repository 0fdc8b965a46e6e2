package imports

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/input"
)

// merger lays one batch of rows over the recipients that they match.
type merger struct {
	job      *Job
	evidence *evidence
	bounces  *bounces
	// stored is what the store read, and present is that after the rows so far.
	stored, present map[directory.Ref]*directory.Recipient
	// byAddress has those of the business unit, under each email address and phone number that they have had.
	byAddress map[string][]directory.Ref
	// byName has those at an address that very many share, under it and their nameKey.
	byName map[string][]directory.Ref
	// formers is by the id and by each address that they had.
	formers map[string][]directory.Former
	// rows has the row of this batch that last spoke of each person.
	rows map[directory.Ref]int

	changes  directory.Changes
	outcomes []outcome
}

// outcome is what became of one row.
type outcome struct {
	*person
	finding
	// after is nil if the row was rejected.
	after  *directory.Recipient
	action string
	// repeats is the earlier row whose values it replaces.
	repeats int
	// kept tells of the addresses that the row was not let replace.
	kept []string
}

// allOf matches everyone who has any id or address of the rows.
func allOf(kind directory.Kind, people []*person) (m directory.Match) {
	for _, p := range people {
		if p.ID != "" {
			m.Refs = append(m.Refs, directory.Ref{Kind: kind, ID: p.ID})
		}
		if p.Email != "" {
			m.Emails = append(m.Emails, p.Email)
		}
		if p.Phone != "" {
			m.Phones = append(m.Phones, p.Phone)
		}
	}
	return m
}

// matchOf looks each row up by the best that it has, and by the rest only if that finds nobody of its name.
func (r *run) matchOf(people []*person, formers []directory.Former) directory.Match {
	var first directory.Match
	people = slices.DeleteFunc(slices.Clone(people), func(p *person) bool { return p.fault != "" })
	for _, p := range people {
		switch {
		case p.ID != "":
			first.Refs = append(first.Refs, directory.Ref{Kind: r.job.Kind, ID: p.ID})
		case p.Email != "":
			first.Emails = append(first.Emails, p.Email)
		default:
			first.Phones = append(first.Phones, p.Phone)
		}
	}
	for _, f := range formers {
		first.Refs = append(first.Refs, f.Into)
	}
	first.Further = func(present map[directory.Ref]*directory.Recipient) (further directory.Match) {
		byEmail := make(map[string]*directory.Recipient, len(present))
		for _, stored := range present {
			byEmail[strings.ToLower(stored.Email)] = stored
		}
		delete(byEmail, "")
		for _, p := range people {
			found := present[directory.Ref{Kind: r.job.Kind, ID: p.ID}]
			if p.ID == "" {
				found = byEmail[strings.ToLower(p.Email)]
			}
			if found.In(r.job.BusinessUnit) && found.Name == p.Name {
				continue
			}
			if p.ID != "" && p.Email != "" {
				further.Emails = append(further.Emails, p.Email)
			}
			if p.Phone != "" && (p.ID != "" || p.Email != "") {
				further.Phones = append(further.Phones, p.Phone)
			}
			if len(r.evidence.names) > 0 {
				further.Refs = append(further.Refs, r.evidence.namesakes(p.Name)...)
			}
		}
		return further
	}
	return first
}

func (r *run) merge(
	people []*person,
	stored map[directory.Ref]*directory.Recipient,
	formers []directory.Former,
	evidence *evidence,
	bounces *bounces,
) *merger {
	m := &merger{
		job: r.job, evidence: evidence, bounces: bounces, stored: stored,
		present:   make(map[directory.Ref]*directory.Recipient, max(len(stored), len(people))),
		byAddress: make(map[string][]directory.Ref, len(people)),
		byName:    map[string][]directory.Ref{},
		formers:   map[string][]directory.Former{},
		rows:      make(map[directory.Ref]int, len(people)),
		outcomes:  make([]outcome, 0, len(people)),
	}
	maps.Copy(m.present, stored)
	m.changes.Group = directory.Group{ID: r.job.Group, BusinessUnit: r.job.BusinessUnit, Name: r.job.Group}
	for _, f := range formers {
		for _, key := range [...]string{f.String(), f.Email, f.Phone} {
			m.formers[key] = append(m.formers[key], f)
		}
	}
	for _, recipient := range stored {
		m.index(recipient)
	}
	for _, refs := range m.byAddress {
		slices.SortFunc(refs, directory.Ref.Compare) // so that a preview and its import choose alike
	}
	for _, p := range people {
		m.outcomes = append(m.outcomes, m.apply(p))
	}
	m.changes.Put = slices.DeleteFunc(
		m.changes.Put,
		func(put *directory.Recipient) bool { return m.present[put.Ref()] != put },
	)
	slices.SortFunc(m.changes.Put, func(a, b *directory.Recipient) int { return a.Ref().Compare(b.Ref()) })
	m.changes.Join = slices.DeleteFunc(m.changes.Join, func(ref directory.Ref) bool { return m.present[ref] == nil })
	return m
}

func (m *merger) index(r *directory.Recipient) {
	if !r.In(m.job.BusinessUnit) {
		return
	}
	for _, address := range [...]string{strings.ToLower(r.Email), r.Phone} {
		if address == "" || slices.Contains(m.byAddress[address], r.Ref()) {
			continue
		}
		m.byAddress[address] = append(m.byAddress[address], r.Ref())
		refs := m.byAddress[address]
		if len(refs) <= maxSharers {
			continue
		}
		if len(refs) > maxSharers+1 {
			refs = refs[len(refs)-1:]
		}
		for _, ref := range refs {
			if sharer := m.present[ref]; sharer != nil {
				key := address + "\n" + nameKey(sharer.Name)
				m.byName[key] = append(m.byName[key], ref)
			}
		}
	}
}

// rowOf returns the row that last spoke of someone, or zero.
func (m *merger) rowOf(ref directory.Ref) int {
	return cmp.Or(m.rows[ref], m.evidence.rows.Get(maphash.Comparable(m.evidence.seed, ref)))
}

func (m *merger) apply(typed *person) outcome {
	if typed.fault != "" {
		return outcome{person: typed, finding: finding{fault: typed.fault}}
	}
	p := typed
	if len(m.formers) > 0 {
		p = new(*typed) // following a merge changes it, and the batch may be tried again
	}
	o := outcome{person: typed, finding: m.identify(p), action: Unchanged}
	if o.finding.fault != "" {
		return o
	}
	after := &directory.Recipient{BusinessUnits: []string{m.job.BusinessUnit}, Active: true}
	if o.stored != nil {
		*after = *o.stored
		p, o.kept = m.keepWorkingAddresses(p, o.stored)
	}
	after.Kind, after.ID = o.ref.Kind, o.ref.ID
	isRenamed := o.stored != nil && o.stored.Ref() != o.ref
	if changed := p.layOver(after); changed || isRenamed || o.stored == nil {
		o.finding.fault = m.checkChange(after)
		if o.finding.fault != "" {
			return o
		}
		o.action = Updated
		if o.stored != nil {
			o.repeats = m.rowOf(o.stored.Ref())
		}
		if isRenamed {
			m.retire(o.stored, o.ref)
		}
		m.present[o.ref] = after
		m.changes.Put = append(m.changes.Put, after)
		m.index(after)
	}
	if o.stored == nil || o.ref == m.newRef(p) { // the second is a batch that runs again
		o.action = Created
	}
	o.after, m.rows[o.ref] = after, p.row
	if m.job.Group != "" {
		m.changes.Join = append(m.changes.Join, o.ref)
	}
	return o
}

func (m *merger) checkChange(after *directory.Recipient) string {
	switch {
	case m.job.ByUnit && len(after.BusinessUnits) > 1:
		return "this person is shared with another business unit, so only an installation key may change them"
	case isTooLarge(after.Attributes):
		return fmt.Sprintf("its attributes would hold more than %d KiB", directory.MaxAttributeBytes>>10)
	}
	return ""
}

// retire takes away the id that someone had until a row gave them another.
func (m *merger) retire(r *directory.Recipient, into directory.Ref) {
	delete(m.present, r.Ref())
	if m.stored[r.Ref()] != nil {
		m.changes.Merged = append(m.changes.Merged, directory.Former{Ref: r.Ref(), Into: into, HadInbox: r.IsOwner()})
	}
}

func isTooLarge(attributes input.Object) bool {
	size := 0
	for name, value := range attributes {
		text, isText := value.(string)
		if !isText {
			return attributes.Size() > directory.MaxAttributeBytes
		}
		size += len(name) + len(text) + len(`"":"",`)
	}
	return size > directory.MaxAttributeBytes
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
		name = directory.SpelledAsIn(stored, name)
		if old, present := stored[name]; !present || fmt.Sprint(old) != value {
			r.Attributes[name], changed = value, true
		}
	}
	return changed
}
