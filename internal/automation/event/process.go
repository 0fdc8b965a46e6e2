package event

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/work"
)

// maxFailures is how many passes a post-processor gets. Their pauses add up to about a minute.
const maxFailures = 8

// job is an event whose payload and files are at hand.
type job struct {
	*Record
	files map[string][]byte
	// types are those that listen to it.
	types []*catalog.Current
	// state is its entity's latest, which may be that of a newer event.
	state input.Object
}

// isSensitive says that the payload must be kept nowhere.
func (j *job) isSensitive() bool {
	return slices.ContainsFunc(j.types, func(t *catalog.Current) bool { return t.Sensitive && j.isMeantFor(t) })
}

// processor returns, by key, the faults that trying again would not mend. An error fails the whole batch for now.
type processor struct {
	name string
	run  func(context.Context, []*job) (faults map[string]error, err error)
}

func (s *Service) processors() []processor {
	return []processor{{"notification", s.notify}, {"history", s.writeHistory}, {"automation", s.automate}}
}

func (r *Record) awaits(p processor) bool {
	return !slices.Contains(r.Done, p.name) && r.Parked[p.name] == ""
}

func (r *Record) park(p processor, cause error) {
	if r.Parked == nil {
		r.Parked = map[string]string{}
	}
	r.Parked[p.name] = problem.Excerpt(cause.Error(), 400)
}

// Process is the work.Handler of events. One whose row is left unreported has a post-processor to try again.
func (s *Service) Process(ctx context.Context, items []work.Item, report func(work.Item, work.Outcome)) error {
	started := time.Now()
	items, err := s.splitFailed(ctx, items, report)
	if err != nil {
		return err
	}
	var keys []string
	for _, item := range items {
		keys = append(keys, keysOf(item)...)
	}
	stored, err := s.Events.Get(ctx, keys)
	if err != nil {
		return err
	}
	items, err = s.putOffOvertakers(ctx, items, stored, report)
	if err != nil {
		return err
	}
	pending := slices.DeleteFunc(slices.Collect(maps.Values(stored)), func(r *Record) bool { return r.Status != Pending })
	// In the order of their arrival, the rows that are written lie side by side.
	slices.SortFunc(pending, func(a, b *Record) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
	jobs, err := s.load(ctx, pending)
	if err == nil {
		err = s.replaceSnapshots(ctx, jobs)
	}
	if err != nil {
		return err
	}
	failure := s.runProcessors(ctx, jobs)
	for _, j := range jobs {
		s.Tracer.Step(ctx, j.TraceParent, "process event", j.Key, started)
	}
	// What the other processors have done is recorded all the same, so that only the failed one runs again.
	unsettled, err := s.record(ctx, pending)
	if err != nil {
		return err
	}
	if err := s.deleteBlobs(ctx, stored, unsettled); err != nil {
		return err
	}
	for _, item := range items {
		if !slices.ContainsFunc(keysOf(item), func(key string) bool { return unsettled[key] }) {
			report(item, work.Outcome{})
		}
	}
	return failure
}

var errUnreadable = errors.New("its stored payload or an attachment is missing or altered, so nothing was run")

// load parks whole an event that is dated ahead, or cannot be read back.
func (s *Service) load(ctx context.Context, records []*Record) (jobs []*job, err error) {
	derived, err := s.Catalog.Derived(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		j := &job{Record: r, types: listeners(derived, &r.Envelope)}
		isWhole, err := s.readBack(ctx, j)
		if err != nil {
			return nil, err
		}
		switch ahead := checkNotAhead(r.OccurredAt); {
		case ahead != nil:
			s.parkWhole(r, ahead)
		case !isWhole:
			s.parkWhole(r, errUnreadable)
		default:
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

// readBack gives a job what its event keeps in blobs.
func (s *Service) readBack(ctx context.Context, j *job) (isWhole bool, err error) {
	j.files = map[string][]byte{}
	names := j.blobNames()
	if names == nil {
		return true, nil
	}
	stored, err := s.Blobs.Get(ctx, names)
	if err != nil {
		return false, err
	}
	for name, content := range stored {
		if digest := ids.Digest(content); name == j.blobName(digest) {
			j.files[digest] = content
		}
	}
	if len(j.files) < len(names) {
		return false, nil
	}
	return j.PayloadDigest == "" || j.Payload.UnmarshalJSON(j.files[j.PayloadDigest]) == nil, nil
}

func (s *Service) parkWhole(r *Record, cause error) {
	for _, p := range s.processors() {
		if r.awaits(p) {
			r.park(p, cause)
		}
	}
}

func (r *Record) blobNames() (names []string) {
	if r.PayloadDigest != "" {
		names = append(names, r.blobName(r.PayloadDigest))
	}
	for _, a := range r.Attachments {
		names = append(names, r.blobName(a.SHA256))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// replaceSnapshots also gives each job its entity's latest state.
func (s *Service) replaceSnapshots(ctx context.Context, jobs []*job) error {
	keys := make([]entity.Key, len(jobs))
	for i, j := range jobs {
		keys[i] = j.Entity()
	}
	latest, err := s.Entities.Snapshots(ctx, keys)
	if err != nil {
		return err
	}
	var newer []*entity.Snapshot
	for _, j := range jobs {
		own, known := j.snapshot(), latest[j.Entity()]
		if own != nil && (known == nil || own.Stamp > known.Stamp) {
			latest[own.Key] = own
			newer = append(newer, own)
		}
	}
	isReplaced := func(own *entity.Snapshot) bool { return latest[own.Key] != own }
	if err := s.Entities.PutSnapshots(ctx, slices.DeleteFunc(newer, isReplaced)); err != nil {
		return err
	}
	for _, j := range jobs {
		if snapshot := latest[j.Entity()]; snapshot != nil {
			j.state = snapshot.Payload
		}
	}
	return s.endFollows(ctx, jobs)
}

// snapshot is nil for an event that leaves its entity's as it is.
func (j *job) snapshot() *entity.Snapshot {
	snapshot := &entity.Snapshot{Key: j.Entity(), Site: j.Site, OccurredAt: j.OccurredAt, Stamp: j.stamp()}
	if j.isDelete() {
		return snapshot
	}
	if j.Payload == nil || j.isSensitive() {
		return nil
	}
	snapshot.Payload = j.Payload
	return snapshot
}

// runProcessors runs them side by side, so that none waits for another, and notes on each event how each ended.
func (s *Service) runProcessors(ctx context.Context, jobs []*job) (failure error) {
	processors := s.processors()
	shares := make([][]*job, len(processors))
	faults := make([]map[string]error, len(processors))
	errs := make([]error, len(processors))
	var running sync.WaitGroup
	for i, p := range processors {
		shares[i] = slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.awaits(p) })
		if len(shares[i]) > 0 {
			running.Go(func() { faults[i], errs[i] = s.runCaught(ctx, p, shares[i]) })
		}
	}
	running.Wait()
	failure = errors.Join(errs...)
	if failure != nil && ctx.Err() == nil {
		for _, j := range jobs {
			j.Failures++
		}
	}
	for i, p := range processors {
		for _, j := range shares[i] {
			switch {
			case errs[i] != nil && j.Failures >= maxFailures:
				j.park(p, errors.New("it kept failing, and the server's log says why"))
			case errs[i] != nil:
			case faults[i][j.Key] != nil:
				j.park(p, faults[i][j.Key])
			default:
				j.Done = append(j.Done, p.name)
			}
		}
	}
	return failure
}

var errBroke = errors.New("the server broke off while it worked on this event, and its log says why")

// runCaught halves a batch that panics until it has the events that cause it, so that the others go on.
func (s *Service) runCaught(ctx context.Context, p processor, jobs []*job) (faults map[string]error, err error) {
	err = panics.Catch(func() (err error) {
		faults, err = p.run(ctx, jobs)
		return err
	})
	if !errors.Is(err, panics.ErrPanic) {
		return faults, err
	}
	if len(jobs) == 1 {
		s.Log.Error("a post-processor broke off", "processor", p.name, "event", jobs[0].Key, "error", err)
		return map[string]error{jobs[0].Key: errBroke}, nil
	}
	faults = map[string]error{}
	for half := range slices.Chunk(jobs, (len(jobs)+1)/2) {
		found, err := s.runCaught(ctx, p, half)
		if err != nil {
			return nil, err
		}
		maps.Copy(faults, found)
	}
	return faults, nil
}

// record stores how far each event has come, and returns the keys of those that need another pass.
func (s *Service) record(ctx context.Context, records []*Record) (unsettled map[string]bool, err error) {
	for _, r := range records {
		if len(r.Done) == len(s.processors()) {
			r.Status = Processed
		} else if !slices.ContainsFunc(s.processors(), r.awaits) {
			r.Status = Parked
			s.Log.Warn("an event was parked", "event", r.Key, "businessUnit", r.BusinessUnit)
		}
	}
	written, err := s.Events.Advance(ctx, records)
	unsettled = map[string]bool{}
	for i := range written {
		unsettled[records[i].Key] = !written[i] || records[i].Status == Pending
	}
	return unsettled, err
}

func (s *Service) deleteBlobs(ctx context.Context, records map[string]*Record, unsettled map[string]bool) error {
	var names []string
	for _, r := range records {
		if r.Status == Processed && !unsettled[r.Key] {
			names = append(names, r.blobNames()...)
		}
	}
	if names == nil {
		return nil
	}
	return s.Blobs.Delete(ctx, names)
}

func (s *Service) writeHistory(ctx context.Context, jobs []*job) (map[string]error, error) {
	entries := make([]*entity.Entry, len(jobs))
	for i, j := range jobs {
		entries[i] = &entity.Entry{
			Event:      j.Key,
			ID:         j.ID,
			EventType:  j.EventType,
			OccurredAt: j.OccurredAt,
			Site:       j.Site,
			Hint:       j.Hint,
			Deleted:    j.isDelete(),
			Entity:     j.Entity(),
			Stamp:      j.stamp(),
		}
		if !j.isSensitive() && !j.isDelete() {
			entries[i].Payload = j.Payload
		}
	}
	return nil, s.Entities.PutEntries(ctx, entries)
}

func (s *Service) automate(ctx context.Context, jobs []*job) (map[string]error, error) {
	keys := make([]entity.Key, len(jobs))
	for i, j := range jobs {
		keys[i] = j.Entity()
	}
	byEntity, err := s.Automation.Replan(ctx, keys)
	if err != nil {
		return nil, err
	}
	byEvent, err := s.tellWorkflows(ctx, jobs)
	faults := map[string]error{}
	for _, j := range jobs {
		faults[j.Key] = errors.Join(byEntity[j.Entity()], byEvent[j.Key])
	}
	return faults, err
}
