package imports

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/address"
	"github.com/tidings/tidings/internal/lib/problem"
)

// How much an import keeps about single rows. New people have a limit of their own, so that they cannot crowd out the changes.
const (
	maxNotes     = 100
	maxListed    = 10_000
	maxListedNew = 1000
)

// tally adds a batch's outcomes to the job, and returns what is to be kept of them.
func (r *run) tally(outcomes []outcome) (results Results) {
	job := r.job
	for _, o := range outcomes {
		r.countRefusal(o)
		if o.hasLocalPhone {
			job.LocalPhones++
		}
		if o.after == nil {
			job.RejectedRows++
			if o.isConflict {
				job.Conflicts++
			}
			results.Rejected = append(results.Rejected, Rejection{Row: o.row, Reason: o.finding.fault})
			continue
		}
		r.evidence.rows.Set(maphash.Comparable(r.evidence.seed, o.ref), o.row)
		job.Imported++
		if _, saysYes := job.yesOf(o); saysYes {
			job.OptedIn++
		}
		switch o.action {
		case Created:
			job.Created++
		case Updated:
			job.Updated++
		}
		notes := r.note(o)
		isOnlyNew := o.action == Created && notes == nil && o.refusal == 0
		switch {
		case job.Listed == maxListed, o.action == Unchanged && notes == nil && o.refusal == 0:
			continue
		case isOnlyNew && (!job.DryRun || job.ListedNew == maxListedNew):
			continue
		case isOnlyNew:
			job.ListedNew++
		}
		job.Listed++
		results.Changes = append(results.Changes, o.change(notes))
	}
	return results
}

func (r *run) countRefusal(o outcome) {
	if o.after == nil && o.Email == "" && o.Phone == "" {
		return
	}
	if o.refusal&(unsubscribed|smsUnsubscribed) != 0 || o.declines {
		r.job.Unsubscribed++
	}
	if o.refusal&bounced != 0 {
		r.job.Bounced++
	}
	if o.refusal&complained != 0 {
		r.job.Complained++
	}
}

// note returns what is to be said about a row, and adds it to the job's notes.
func (r *run) note(o outcome) (notes []string) {
	keep := func(text string) {
		r.job.Noted++
		if r.job.Noted <= maxNotes {
			r.job.Notes = append(r.job.Notes, text)
		}
	}
	notes = slices.Concat(o.dropped, o.kept)
	if o.note != "" {
		notes = append(notes, o.note)
	}
	if o.refusal != 0 && o.refusal.suppressions(r.job, o.person, o.after.Email, o.after.Phone) == nil {
		notes = append(notes, "it says no, but has no address to suppress; import it again once it has one")
	}
	for _, note := range notes {
		if !strings.HasSuffix(note, address.ErrNoCountry.Error()) { // one note at the end speaks for all of those
			keep(fmt.Sprintf("Row %d: %s", o.row, note))
		}
	}
	if o.repeats != 0 {
		note := fmt.Sprintf("Rows %d and %d are taken for one person, and the later row's values stand", o.repeats, o.row)
		notes = append(notes, note)
		keep(note)
	}
	return notes
}

// closingNotes sum up what the notes about single rows leave out.
func (job *Job) closingNotes() (notes []string) {
	if job.Noted > maxNotes {
		notes = append(notes, fmt.Sprintf("There are %d more notes, in the list of changes", job.Noted-maxNotes))
	}
	if job.Listed == maxListed || job.ListedNew == maxListedNew {
		notes = append(
			notes,
			fmt.Sprintf("The list of changes holds at most %d rows, and %d that only add someone", maxListed, maxListedNew),
		)
	}
	if job.LocalPhones > 0 {
		notes = append(notes, fmt.Sprintf("%s (%d). Set the business unit's \"Country of phone numbers\" (region), "+
			"and import the file again", LocalPhonesNote, job.LocalPhones))
	}
	return notes
}

// LocalPhonesNote begins the note about the numbers that LocalPhones counts.
const LocalPhonesNote = "Phone numbers with no country code are left out"

func (o outcome) change(notes []string) Change {
	c := Change{Row: o.row, Action: o.action, Name: labelOf(o.after), Consent: o.refusal.names(), Notes: notes}
	before := cmp.Or(o.stored, &directory.Recipient{})
	compare := func(field, from, to string) {
		const longest, most = 260, 20
		if from != to && len(c.Fields) < most {
			c.Fields = append(
				c.Fields,
				FieldChange{Field: field, From: problem.Excerpt(from, longest), To: problem.Excerpt(to, longest)},
			)
		}
	}
	if o.stored != nil {
		c.Recipient = o.stored.Ref()
		if c.Recipient != o.ref {
			shown := before.ID
			if madeID.MatchString(shown) {
				shown = ""
			}
			compare(fieldID, shown, o.ref.ID)
		}
	} else if o.ID != "" {
		c.Recipient = o.ref
	}
	compare(fieldName, before.Name, o.after.Name)
	compare(fieldEmail, before.Email, o.after.Email)
	compare(fieldPhone, before.Phone, o.after.Phone)
	compare(fieldLocale, before.Locale, o.after.Locale)
	compare(fieldTimeZone, before.TimeZone, o.after.TimeZone)
	for _, name := range slices.Sorted(maps.Keys(o.after.Attributes)) {
		from := ""
		if old, had := before.Attributes[name]; had {
			from = fmt.Sprint(old)
		}
		compare("attributes."+name, from, fmt.Sprint(o.after.Attributes[name]))
	}
	return c
}
