package apptest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/app"
	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/campaign"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/imports"
	"github.com/tidings/tidings/internal/inbox"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/provider"
	"github.com/tidings/tidings/internal/queue"
	"github.com/tidings/tidings/internal/sms"
	"github.com/tidings/tidings/internal/work"
)

// ErrInjected is the error of a spoiled call.
var ErrInjected = errors.New("injected fault")

// Fault is one way for one call to go wrong.
type Fault struct {
	Call string
	Nth  int
	// ReplyLost lets the call take effect before it fails.
	ReplyLost bool
	// Times is how many calls of that name fail in a row.
	Times int
}

// Injector counts the calls to the backends once it is armed, and spoils the chosen ones.
type Injector struct {
	Fault
	// Meanwhile runs once, between the fault and whatever recovers from it.
	Meanwhile func()

	mu     sync.Mutex
	Armed  bool
	Counts map[string]int
}

// Arm starts or stops the counting and spoiling.
func (in *Injector) Arm(armed bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.Armed = armed
}

// Count returns how many calls of a name were made while it was armed.
func (in *Injector) Count(name string) int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.Counts[name]
}

// Through counts a call under a name, and makes or spoils it.
func Through[T any](in *Injector, name string, call func() (T, error)) (T, error) {
	in.mu.Lock()
	if in.Armed {
		in.Counts[name]++
	}
	n := in.Counts[name]
	spoil := in.Armed && name == in.Call && n >= in.Nth && n < in.Nth+in.Times
	in.mu.Unlock()
	if !spoil {
		return call()
	}
	if in.ReplyLost {
		_, _ = call()
	}
	if n == in.Nth && in.Meanwhile != nil {
		in.Meanwhile()
	}
	var nothing T
	return nothing, ErrInjected
}

// Do is Through for a call that returns only an error.
func (in *Injector) Do(name string, call func() error) error {
	_, err := Through(in, name, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// WrapPipeline sends the calls of the ready list, the queue and the messages' store through the injector.
func (in *Injector) WrapPipeline(b *app.Backends) {
	in.Counts = map[string]int{}
	b.Ready = faultyReady{b.Ready, in}
	b.Queue = faultyQueue{b.Queue, in}
	b.Messages = faultyMessages{b.Messages, in}
	if b.Wholes != nil {
		b.Wholes = faultyWholes{b.Wholes, in}
	}
}

// Wrap does as WrapPipeline, and the same for most other stores.
func (in *Injector) Wrap(b *app.Backends) {
	in.WrapPipeline(b)
	b.Blobs = faultyBlobs{b.Blobs, in}
	b.Notifications = faultyNotifications{b.Notifications, in}
	b.Directory = faultyDirectory{b.Directory, in}
	b.Catalog = faultyCatalog{b.Catalog, in}
	b.Holds = faultyHolds{b.Holds, in}
	b.Campaigns = faultyCampaigns{b.Campaigns, in}
	b.Imports = faultyImports{b.Imports, in}
	b.Inbox = faultyInbox{b.Inbox, in}
	b.Events = faultyEvents{b.Events, in}
	b.Entities = faultyEntities{b.Entities, in}
	b.Reminders = faultyReminders{b.Reminders, in}
	b.Workflows = faultyWorkflows{b.Workflows, in}
	b.Reports = faultyReports{b.Reports, in}
	b.Ledger = faultyLedger{b.Ledger, in}
	b.Receipts = faultyReceipts{b.Receipts, in}
	b.Consent = faultyConsent{b.Consent, in}
	b.Engagements = faultyEngagements{b.Engagements, in}
}

type faultyReady struct {
	work.Store
	in *Injector
}

func (s faultyReady) Add(ctx context.Context, items []work.Item) error {
	return s.in.Do("Ready.Add", func() error { return s.Store.Add(ctx, items) })
}

func (s faultyReady) Survey(ctx context.Context) (map[work.Flow]time.Time, error) {
	return Through(s.in, "Ready.Survey", func() (map[work.Flow]time.Time, error) { return s.Store.Survey(ctx) })
}

func (s faultyReady) Lease(
	ctx context.Context,
	wanted map[work.Flow]int,
	lease string,
	now, until time.Time,
	stages ...work.Stage,
) ([]work.Item, error) {
	return Through(
		s.in,
		"Ready.Lease",
		func() ([]work.Item, error) { return s.Store.Lease(ctx, wanted, lease, now, until, stages...) },
	)
}

func (s faultyReady) Finish(ctx context.Context, done, postponed []work.Item) error {
	return s.in.Do("Ready.Finish", func() error { return s.Store.Finish(ctx, done, postponed) })
}

type faultyQueue struct {
	queue.Queue
	in *Injector
}

func (s faultyQueue) Send(ctx context.Context, topic string, body []byte) error {
	return s.in.Do("Queue.Send", func() error { return s.Queue.Send(ctx, topic, body) })
}

type faultyBlobs struct {
	blob.Store
	in *Injector
}

func (s faultyBlobs) Ensure(ctx context.Context, blobs []blob.Blob) ([][]byte, error) {
	return Through(s.in, "Blobs.Ensure", func() ([][]byte, error) { return s.Store.Ensure(ctx, blobs) })
}

func (s faultyBlobs) Get(ctx context.Context, names []string) (map[string][]byte, error) {
	return Through(s.in, "Blobs.Get", func() (map[string][]byte, error) { return s.Store.Get(ctx, names) })
}

type faultyNotifications struct {
	notify.Store
	in *Injector
}

func (s faultyNotifications) Ensure(ctx context.Context, n *notify.Notification) (*notify.Notification, error) {
	return Through(s.in, "Notifications.Ensure", func() (*notify.Notification, error) { return s.Store.Ensure(ctx, n) })
}

func (s faultyNotifications) Get(ctx context.Context, ids []string) (map[string]*notify.Notification, error) {
	return Through(
		s.in,
		"Notifications.Get",
		func() (map[string]*notify.Notification, error) { return s.Store.Get(ctx, ids) },
	)
}

func (s faultyNotifications) Move(ctx context.Context, moves []notify.Move) ([]bool, error) {
	return Through(s.in, "Notifications.Move", func() ([]bool, error) { return s.Store.Move(ctx, moves) })
}

type faultyWholes struct {
	notify.WholeStore
	in *Injector
}

func (s faultyWholes) Insert(ctx context.Context, w notify.Whole) (bool, error) {
	return Through(s.in, "Wholes.Insert", func() (bool, error) { return s.WholeStore.Insert(ctx, w) })
}

type faultyMessages struct {
	message.Store
	in *Injector
}

func (s faultyMessages) Ensure(ctx context.Context, messages []*message.Message) ([]string, error) {
	return Through(s.in, "Messages.Ensure", func() ([]string, error) { return s.Store.Ensure(ctx, messages) })
}

func (s faultyMessages) Advance(ctx context.Context, messages []*message.Message) ([]bool, error) {
	return Through(s.in, "Messages.Advance", func() ([]bool, error) { return s.Store.Advance(ctx, messages) })
}

func (s faultyMessages) Get(ctx context.Context, ids []string) (map[string]*message.Message, error) {
	return Through(s.in, "Messages.Get", func() (map[string]*message.Message, error) { return s.Store.Get(ctx, ids) })
}

func (s faultyMessages) Pending(ctx context.Context, chunks []string) ([]*message.Message, error) {
	return Through(s.in, "Messages.Pending", func() ([]*message.Message, error) { return s.Store.Pending(ctx, chunks) })
}

type faultyDirectory struct {
	directory.Store
	in *Injector
}

func (s faultyDirectory) Unit(ctx context.Context, id string) (*directory.Unit, error) {
	return Through(s.in, "Directory.Unit", func() (*directory.Unit, error) { return s.Store.Unit(ctx, id) })
}

func (s faultyDirectory) Recipients(
	ctx context.Context,
	refs []directory.Ref,
) (map[directory.Ref]*directory.Recipient, error) {
	return Through(
		s.in,
		"Directory.Recipients",
		func() (map[directory.Ref]*directory.Recipient, error) { return s.Store.Recipients(ctx, refs) },
	)
}

func (s faultyDirectory) ActiveIn(
	ctx context.Context,
	unit string,
	refs []directory.Ref,
) (map[directory.Ref]bool, error) {
	return Through(
		s.in,
		"Directory.ActiveIn",
		func() (map[directory.Ref]bool, error) { return s.Store.ActiveIn(ctx, unit, refs) },
	)
}

type faultyCatalog struct {
	catalog.Store
	in *Injector
}

func (s faultyCatalog) Latest(ctx context.Context, name catalog.Name) (*catalog.Entry, error) {
	return Through(s.in, "Catalog.Latest", func() (*catalog.Entry, error) { return s.Store.Latest(ctx, name) })
}

func (s faultyCatalog) Version(ctx context.Context, name catalog.Name, version int) (*catalog.Entry, error) {
	return Through(s.in, "Catalog.Version", func() (*catalog.Entry, error) { return s.Store.Version(ctx, name, version) })
}

func (s faultyCatalog) Settings(ctx context.Context, unit string) (map[string]catalog.Setting, error) {
	return Through(
		s.in,
		"Catalog.Settings",
		func() (map[string]catalog.Setting, error) { return s.Store.Settings(ctx, unit) },
	)
}

type faultyHolds struct {
	gate.HoldStore
	in *Injector
}

func (s faultyHolds) Holds(ctx context.Context) ([]gate.Hold, error) {
	return Through(s.in, "Holds.Holds", func() ([]gate.Hold, error) { return s.HoldStore.Holds(ctx) })
}

func (s faultyDirectory) Members(
	ctx context.Context,
	unit string,
	groups []string,
	after directory.Ref,
	limit int,
) ([]*directory.Member, error) {
	return Through(
		s.in,
		"Directory.Members",
		func() ([]*directory.Member, error) { return s.Store.Members(ctx, unit, groups, after, limit) },
	)
}

func (s faultyDirectory) ChangeRecipients(
	ctx context.Context,
	m directory.Match,
	change func(map[directory.Ref]*directory.Recipient) (directory.Changes, error),
) error {
	return s.in.Do("Directory.ChangeRecipients", func() error { return s.Store.ChangeRecipients(ctx, m, change) })
}

func (s faultyMessages) Count(ctx context.Context, id string) ([]message.Count, error) {
	return Through(s.in, "Messages.Count", func() ([]message.Count, error) { return s.Store.Count(ctx, id) })
}

func (s faultyBlobs) Delete(ctx context.Context, names []string) error {
	return s.in.Do("Blobs.Delete", func() error { return s.Store.Delete(ctx, names) })
}

func (s faultyReady) Wake(ctx context.Context, condition string, limit int, now time.Time) error {
	return s.in.Do("Ready.Wake", func() error { return s.Store.Wake(ctx, condition, limit, now) })
}

type faultyCampaigns struct {
	campaign.Store
	in *Injector
}

func (s faultyCampaigns) Change(
	ctx context.Context,
	id string,
	change func(*campaign.Campaign) error,
) (*campaign.Campaign, error) {
	return Through(
		s.in,
		"Campaigns.Change",
		func() (*campaign.Campaign, error) { return s.Store.Change(ctx, id, change) },
	)
}

func (s faultyCampaigns) State(ctx context.Context, id string) (campaign.State, error) {
	return Through(s.in, "Campaigns.State", func() (campaign.State, error) { return s.Store.State(ctx, id) })
}

func (s faultyCampaigns) AddTally(ctx context.Context, id string, t campaign.Tally) error {
	return s.in.Do("Campaigns.AddTally", func() error { return s.Store.AddTally(ctx, id, t) })
}

func (s faultyCampaigns) ReplaceTally(ctx context.Context, id string, t campaign.Tally) (bool, error) {
	return Through(s.in, "Campaigns.ReplaceTally", func() (bool, error) { return s.Store.ReplaceTally(ctx, id, t) })
}

func (s faultyCampaigns) Tally(ctx context.Context, id string, chunk int) (*campaign.Tally, error) {
	return Through(s.in, "Campaigns.Tally", func() (*campaign.Tally, error) { return s.Store.Tally(ctx, id, chunk) })
}

func (s faultyCampaigns) Tallies(ctx context.Context, id string) ([]campaign.Tally, error) {
	return Through(s.in, "Campaigns.Tallies", func() ([]campaign.Tally, error) { return s.Store.Tallies(ctx, id) })
}

type faultyImports struct {
	imports.Store
	in *Injector
}

func (s faultyImports) Advance(ctx context.Context, job *imports.Job, from int, results imports.Results) (bool, error) {
	return Through(s.in, "Imports.Advance", func() (bool, error) { return s.Store.Advance(ctx, job, from, results) })
}

type faultyLedger struct {
	sms.LedgerStore
	in *Injector
}

func (s faultyLedger) Ensure(ctx context.Context, rows []sms.Entry) error {
	return s.in.Do("Ledger.Ensure", func() error { return s.LedgerStore.Ensure(ctx, rows) })
}

func (s faultyLedger) Get(ctx context.Context, ids []string) (map[string]sms.Entry, error) {
	return Through(s.in, "Ledger.Get", func() (map[string]sms.Entry, error) { return s.LedgerStore.Get(ctx, ids) })
}

type faultyReceipts struct {
	message.ReceiptStore
	in *Injector
}

func (s faultyReceipts) Add(ctx context.Context, receipts []provider.Receipt) error {
	return s.in.Do("Receipts.Add", func() error { return s.ReceiptStore.Add(ctx, receipts) })
}

func (s faultyReceipts) Known(ctx context.Context, ids []string) ([]string, error) {
	return Through(s.in, "Receipts.Known", func() ([]string, error) { return s.ReceiptStore.Known(ctx, ids) })
}

type faultyConsent struct {
	consent.Store
	in *Injector
}

func (s faultyConsent) Suppress(ctx context.Context, all []consent.Suppression) error {
	return s.in.Do("Consent.Suppress", func() error { return s.Store.Suppress(ctx, all) })
}

func (s faultyConsent) SuppressionsOf(ctx context.Context, addresses []string) ([]consent.Suppression, error) {
	return Through(
		s.in,
		"Consent.SuppressionsOf",
		func() ([]consent.Suppression, error) { return s.Store.SuppressionsOf(ctx, addresses) },
	)
}

type faultyInbox struct {
	inbox.Store
	in *Injector
}

func (s faultyInbox) Ensure(ctx context.Context, messages []*inbox.Message) ([]inbox.Ensured, error) {
	return Through(s.in, "Inbox.Ensure", func() ([]inbox.Ensured, error) { return s.Store.Ensure(ctx, messages) })
}

func (s faultyInbox) Legacy(ctx context.Context, unit string, sources []string) ([]*inbox.Message, error) {
	return Through(s.in, "Inbox.Legacy", func() ([]*inbox.Message, error) { return s.Store.Legacy(ctx, unit, sources) })
}

func (s faultyBlobs) Keep(ctx context.Context, blobs []blob.Blob) error {
	return s.in.Do("Blobs.Keep", func() error { return s.Store.Keep(ctx, blobs) })
}

func (s faultyDirectory) EachActive(ctx context.Context, unit string, visit func(*directory.Candidate)) error {
	return s.in.Do("Directory.EachActive", func() error { return s.Store.EachActive(ctx, unit, visit) })
}

func (s faultyDirectory) EachMember(ctx context.Context, unit, group string, visit func(string)) error {
	return s.in.Do("Directory.EachMember", func() error { return s.Store.EachMember(ctx, unit, group, visit) })
}

func (s faultyDirectory) RefsIn(ctx context.Context, unit, after string, limit int) ([]string, error) {
	return Through(s.in, "Directory.RefsIn", func() ([]string, error) { return s.Store.RefsIn(ctx, unit, after, limit) })
}

func (s faultyDirectory) Forms(ctx context.Context, unit string) (directory.Forms, error) {
	return Through(s.in, "Directory.Forms", func() (directory.Forms, error) { return s.Store.Forms(ctx, unit) })
}
