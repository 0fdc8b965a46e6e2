package imports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/lib/spreadsheet"
	"github.com/tidings/tidings/internal/work"
)

// Addresses come in no order, so a batch rewrites much of their index whatever its size. This one holds the writer for about 40 ms.
// A batch is in memory several times over, so one of wide rows ends early.
const batchRows, batchBytes = 2500, 4 << 20

var errRival = errors.New("another worker is running this import")

// Run is the work.Handler that applies files.
func (s *Service) Run(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	for _, item := range items {
		job, err := s.Store.Get(ctx, item.Subject)
		if job != nil && job.Status == Running {
			err = s.finish(ctx, job)
		}
		var outcome work.Outcome
		if job != nil && job.KeepFile && time.Since(job.FinishedAt) < FileKept {
			outcome.At = job.FinishedAt.Add(FileKept)
		} else if job != nil && err == nil {
			err = s.deleteFile(ctx, job)
		}
		if err != nil {
			return err
		}
		report(item, outcome)
	}
	return nil
}

// maxStarts is how often an import is begun without getting any further. It may be what ends the process.
const maxStarts = 3

func (s *Service) finish(ctx context.Context, job *Job) error {
	err := s.start(ctx, job)
	wrong, isProblem := errors.AsType[*problem.Error](err)
	switch {
	case err == nil:
		job.Status = Completed
		job.Notes = append(job.Notes, job.closingNotes()...)
	case isProblem:
		job.Status, job.Reason = Failed, wrong.Message
	default:
		return err
	}
	job.FinishedAt = clock.Now()
	return s.advance(ctx, job, job.LastRow, Results{})
}

// start counts the start before it opens the file, and takes that back if the cause of a failure lies elsewhere.
func (s *Service) start(ctx context.Context, job *Job) error {
	if job.Starts >= maxStarts {
		return problem.Invalid("", "the server broke off %d times while it read this file, and has given up after row %d; "+
			`save the file as "CSV UTF-8" or split it, and import it again`, job.Starts, job.LastRow)
	}
	before := job.Starts
	job.Starts++
	err := s.advance(ctx, job, job.LastRow, Results{})
	if err == nil {
		err = s.applyFile(ctx, job)
	}
	_, isProblem := errors.AsType[*problem.Error](err)
	if err == nil || isProblem || errors.Is(err, panics.ErrPanic) {
		return err
	}
	return errors.Join(err, s.uncountStart(context.WithoutCancel(ctx), job.ID, before))
}

func (s *Service) uncountStart(ctx context.Context, id string, before int) error {
	stored, err := s.Store.Get(ctx, id)
	if err != nil || stored == nil {
		return err
	}
	stored.Starts = min(stored.Starts, before)
	_, err = s.Store.Advance(ctx, stored, stored.LastRow, Results{})
	return err
}

func (s *Service) advance(ctx context.Context, job *Job, from int, results Results) error {
	written, err := s.Store.Advance(ctx, job, from, results)
	if err == nil && !written {
		return errRival
	}
	return err
}

// run is one pass of a worker over an import's file.
type run struct {
	*Service
	job      *Job
	sheet    spreadsheet.Sheet
	layout   layout
	region   string
	evidence *evidence
	// imagined is nil unless it is a dry run.
	imagined *imagined
	// findsNobody says that the latest batch matched nobody who was stored.
	findsNobody atomic.Bool
}

func (s *Service) applyFile(ctx context.Context, job *Job) error {
	sheet, l, err := open(s.file(ctx, job), job.Options)
	if job.LastRow == 0 {
		job.Columns = l.columns
	}
	if err != nil {
		return err
	}
	l.columns = job.Columns // with what the survey has settled, if the import is taken up again
	unit, err := s.People.Unit(ctx, job.BusinessUnit)
	if err != nil {
		return err
	}
	r := &run{Service: s, job: job, sheet: sheet, layout: l, region: unit.Region, evidence: newEvidence()}
	if job.LastRow == 0 {
		if err := r.survey(ctx); err != nil {
			return err
		}
	}
	if job.DryRun {
		if r.imagined, err = r.imagine(); err != nil {
			return err
		}
	}
	// Reading a batch takes about as long as storing one, so the two go side by side.
	batches, after := make(chan batch), job.LastRow
	both, ctx := errgroup.WithContext(ctx)
	both.Go(panics.Caught(func() error {
		defer close(batches)
		return r.readBatches(ctx, after, batches)
	}))
	both.Go(panics.Caught(func() error {
		for next := range batches {
			if err := r.applyBatch(ctx, next); err != nil {
				return err
			}
		}
		return nil
	}))
	return both.Wait()
}

// survey reads the whole file before anyone is changed, so that one which is unreadable or unclear changes nobody.
func (r *run) survey(ctx context.Context) error {
	job := r.job
	rows := 0
	inquiry := newInquiry(r.layout)
	for row, err := range r.sheet.Rows(r.layout.separator) {
		if err != nil {
			return err
		}
		if row.Number > r.layout.headerRow {
			rows++
			inquiry.add(row)
		}
	}
	job.Rows, job.Questions = rows, inquiry.settle(job.Options)
	if job.Questions != nil {
		return job.Questions[0].problem()
	}
	if err := job.requireYesColumn(); err != nil {
		return err
	}
	if err := r.spellAttributes(ctx); err != nil {
		return err
	}
	if err := r.settleForms(ctx, inquiry.sightings); err != nil {
		return err
	}
	if job.Group != "" && !job.DryRun {
		group := directory.Group{ID: job.Group, BusinessUnit: job.BusinessUnit, Name: job.Group}
		err := r.People.ChangeRecipients(
			ctx,
			directory.Match{},
			func(map[directory.Ref]*directory.Recipient) (directory.Changes, error) {
				return directory.Changes{Group: group}, nil
			},
		)
		if err != nil {
			return err
		}
	}
	job.LastRow = r.layout.headerRow
	if r.sheet.Name != "" {
		job.Notes = append(job.Notes, fmt.Sprintf("The workbook has several sheets, and only %q was read", r.sheet.Name))
	}
	return r.advance(ctx, job, 0, Results{})
}

// spellAttributes gives each attribute the letter case that it has in the business unit, so that one template serves all.
func (r *run) spellAttributes(ctx context.Context) error {
	var names []string
	for _, c := range r.job.Columns {
		if c.Attribute != "" {
			names = append(names, c.Attribute)
		}
	}
	known, err := r.People.AttributeSpellings(ctx, r.job.BusinessUnit, names)
	for i, c := range r.job.Columns {
		r.job.Columns[i].Attribute = cmp.Or(known[c.Attribute], c.Attribute)
	}
	return err
}

// batch is rows that go in together.
type batch struct {
	people []*person
	// asStrangers, if set, is their merge in case they match nobody, made while the batch before was being stored.
	asStrangers *merger
}

func (r *run) readBatches(ctx context.Context, after int, batches chan<- batch) error {
	var people []*person
	size := 0
	handOver := func() error {
		select {
		case batches <- batch{people: people, asStrangers: r.mergeAsStrangers(people)}:
			people, size = nil, 0
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for row, err := range r.sheet.Rows(r.layout.separator) {
		if err == nil && row.Number > after {
			people = append(people, r.layout.read(row, r.region))
			size += row.Size()
			if len(people) == batchRows || size >= batchBytes {
				err = handOver()
			}
		}
		if err != nil {
			return err
		}
	}
	if people == nil {
		return nil
	}
	return handOver()
}

// mergeAsStrangers returns nil if that is unlikely to be of use, or needs to know more than the rows.
// It needs no namesakes, as one who was stored would be a match.
func (r *run) mergeAsStrangers(people []*person) *merger {
	if !r.findsNobody.Load() {
		return nil
	}
	none, bounces := newEvidence(), &bounces{known: map[string]bool{}}
	m := r.merge(people, nil, nil, none, bounces)
	if none.wantsFile || bounces.unread != nil {
		return nil
	}
	return &merger{evidence: none, changes: m.changes, outcomes: m.outcomes}
}

// applyBatch stores the refusals first, so that nobody can be mailed in between, then the people, and the progress last.
func (r *run) applyBatch(ctx context.Context, b batch) error {
	people := b.people
	var refused []consent.Suppression
	for _, p := range people {
		refused = append(refused, p.refusal.suppressions(r.job, p, p.Email, p.Phone)...)
	}
	if err := r.suppress(ctx, refused); err != nil {
		return err
	}
	outcomes, err := r.changePeople(ctx, b)
	if err != nil {
		return err
	}
	if r.imagined != nil {
		r.imagined.keep(outcomes, people[len(people)-1].row)
	}
	refused = nil
	for _, o := range outcomes {
		// The person may have an address that the row does not give. A bounce is only about one that it does.
		if o.refusal != 0 && o.after != nil && (!strings.EqualFold(o.after.Email, o.Email) || o.after.Phone != o.Phone) {
			said := o.refusal
			if o.Email != "" || o.dropped != nil {
				said &^= bounced
			}
			refused = append(refused, said.suppressions(r.job, o.person, o.after.Email, o.after.Phone)...)
		}
	}
	if err := r.suppress(ctx, refused); err != nil {
		return err
	}
	if err := r.choose(ctx, outcomes); err != nil {
		return err
	}
	results, from := r.tally(outcomes), r.job.LastRow
	r.job.LastRow, r.job.Starts = people[len(people)-1].row, 1
	return r.advance(ctx, r.job, from, results)
}

// choose keeps the rows' yeses, a no to tracking, and the no of someone who has no email address yet, for when they get one.
func (r *run) choose(ctx context.Context, outcomes []outcome) error {
	if r.job.DryRun {
		return nil
	}
	var choices []consent.Record
	for _, o := range outcomes {
		choices = append(choices, r.job.noesOf(o)...)
		if o.after == nil {
			continue
		}
		refuse := func(topic consent.Topic) {
			address := catalog.Email.Fold(o.after.Email)
			no := consent.OptOut{BusinessUnit: r.job.BusinessUnit, Recipient: o.ref, Address: address, Topic: topic}
			choices = append(choices, consent.RecordOf(no, false, r.job.proofOf(o.person)))
		}
		if o.refusal&untracked != 0 {
			refuse(consent.Tracking)
		}
		if o.refusal&(unsubscribed|complained) != 0 && o.after.Email == "" {
			refuse(consent.Topic{Category: catalog.CampaignCategory, Channel: catalog.Email})
		}
		if yes, saysYes := r.job.yesOf(o); saysYes {
			choices = append(choices, yes)
		}
	}
	return r.Consent.Choose(ctx, choices)
}

func (r *run) suppress(ctx context.Context, all []consent.Suppression) error {
	if r.job.DryRun || len(all) == 0 {
		return nil
	}
	return r.Consent.Suppress(ctx, all)
}

// changePeople tries again for as long as the batch asks for evidence or bounces that have not been read.
func (r *run) changePeople(ctx context.Context, b batch) ([]outcome, error) {
	people := b.people
	formers, err := r.People.Formers(ctx, allOf(r.job.Kind, people))
	if err != nil {
		return nil, err
	}
	bounces := &bounces{known: map[string]bool{}}
	for {
		var m *merger
		change := func(present map[directory.Ref]*directory.Recipient) (directory.Changes, error) {
			if r.imagined != nil {
				present = r.imagined.layOver(present, people)
			}
			r.findsNobody.Store(len(present) == 0)
			m = b.asStrangers
			if m == nil || len(present)+len(formers) > 0 || m.evidence.wantsNames && r.evidence.names == nil {
				m = r.merge(people, present, formers, r.evidence, bounces)
			}
			if r.job.DryRun || r.evidence.isWanting() || bounces.unread != nil {
				return directory.Changes{}, nil
			}
			return m.changes, nil
		}
		if err := r.People.ChangeRecipients(ctx, r.matchOf(people, formers), change); err != nil {
			return nil, err
		}
		switch {
		case r.evidence.isWanting():
			err = r.gather(ctx)
		case bounces.unread != nil:
			err = bounces.read(ctx, r.Consent, r.job.BusinessUnit)
		default:
			return m.outcomes, nil
		}
		if err != nil {
			return nil, err
		}
	}
}
