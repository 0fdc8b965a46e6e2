package automation_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidings/tidings/internal/app"
	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/inbound/reply"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/testkit/apitest"
	"github.com/tidings/tidings/internal/testkit/apptest"
	"github.com/tidings/tidings/internal/upkeep/redact"
	"github.com/tidings/tidings/internal/upkeep/retention"
	"github.com/tidings/tidings/internal/work"
)

const (
	onIssue   = `"event": {"entityType": "invoice", "eventType": "issued", "to": [{"id": "ann"}]}, `
	whileOpen = `"while": "payload.status == 'open'", `
	isOpen    = `{"status": "open"}`
	isPaid    = `{"status": "paid"}`
	forAnn    = `{"source": {"type": "invoice", "id": 42}, "to": {"id": "ann"}}`
	// eitherWay ends a waitFor, and a list of steps.
	eitherWay = `, "then": [{"send": "yes"}], "else": [{"send": "no"}]}]`
)

// putFlow defines the workflow flow, and the types yes and no beside notice.
func putFlow(f *apptest.Fixture, fields string) {
	f.T.Helper()
	const body = `{"types": {"yes": %[1]s, "no": %[1]s}, "workflows": {"flow": {"name": "Flow", %s}}}`
	f.Expect(200, "POST /v1/catalog", fmt.Sprintf(body, apptest.NoticeType, fields))
}

func startRun(f *apptest.Fixture, body string, headers ...string) (path string) {
	f.T.Helper()
	return "/v1/workflow-runs/" + f.Expect(202, "POST /v1/workflows/flow/runs", body, headers...).Text("id")
}

func latestRun(f *apptest.Fixture) (path string) {
	return "/v1/workflow-runs/" + f.Get("/v1/workflow-runs").Text("items.0.id")
}

func awaitRun(f *apptest.Fixture, path, field, value string) (run apitest.Answer) {
	f.T.Helper()
	apitest.Eventually(f.T, "the run's "+field+" to be "+value, func() bool {
		run = f.Get(path)
		return run.Text(field) == value
	})
	return run
}

func pathOf(run apitest.Answer) string {
	return strings.Join(apptest.Columns(run.List("path"), "type", "outcome"), ", ")
}

func expectPath(t *testing.T, run apitest.Answer, want string) {
	t.Helper()
	if got := pathOf(run); got != want {
		t.Errorf("the path is %q, want %q", got, want)
	}
}

func TestARunWaitsBranchesAndKeepsItsVersion(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Put("/v1/types/latest", `{"name": "L", "category": "c",
		"channels": {"email": {"subject": "{{ total }} {{ entity.total }}", "text": "t"}}}`)
	putFlow(f, onIssue+whileOpen+`"steps": [{"send": "notice"}, {"wait": "10ms"},
		{"waitFor": {"event": "disputed", "timeout": "7d"}},
		{"if": "payload.total > 500", "then": [{"send": "latest", "to": [{"id": "bob"}]}]}]`)
	f.Get("/v1/workflows/flow").Has(t, "steps.1.wait", "10ms")
	f.Expect(422, "POST /v1/workflows/flow/runs", forAnn).Has(t, "code", "WRONG_PATH")
	f.Emit(apptest.InvoiceEvent(1, "issued", `{"status": "open", "total": 1}`))
	f.Emit(apptest.InvoiceEvent(2, "issued", `{"status": "open", "total": 2}`))
	run := latestRun(f)
	awaitRun(f, run, "step", "3")
	f.Get("/v1/workflows/flow/counts").Has(t, "items.0.step", "3", "items.0.runs", "1", "items.1.runs", apitest.Absent)

	putFlow(f, onIssue+`"steps": [{"send": "no"}]`)
	f.Emit(apptest.InvoiceEvent(3, "disputed", `{"status": "open", "total": 600}`))
	ended := awaitRun(f, run, "status", "completed")
	expectPath(t, ended, "notice sent, waited, event, then, latest sent")
	f.Await(2, "source=invoice:42&status=sent_to_provider")
	if mail := f.MailTo("bob"); mail.Header.Get("Subject") != "1 600" {
		t.Errorf("bob was sent %q", mail.Header.Get("Subject"))
	}
	f.Get("/v1/notifications/"+ended.Text("path.0.notification")).Has(t, "cause.id", ended.Text("id"))
	f.Get("/v1/workflow-runs?source=invoice:42&recipient=account:ann").Has(t, "items.0.version", "1")
}

func TestACallStartsOneRunHoweverOftenItIsMade(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, `"steps": [{"send": "notice"}, {"wait": "1d"}]`)
	runs := make([]string, 8)
	var calls sync.WaitGroup
	for i := range runs {
		calls.Go(func() { runs[i] = startRun(f, forAnn, "Idempotency-Key", "k") })
	}
	calls.Wait()
	apptest.SameSet(t, slices.Compact(runs), latestRun(f))
	f.Expect(409, "POST /v1/workflows/flow/runs", `{"to": {"id": "bob"}}`, "Idempotency-Key", "k")
	f.Expect(202, "POST /v1/workflows/flow/runs", forAnn, "Idempotency-Key", "k2").Has(t, "alreadyRunning", "true")
	f.Await(1, "status=sent_to_provider")

	f.Expect(422, "POST /v1/workflow-runs/cancel", `{}`)
	f.Expect(200, "POST /v1/workflow-runs/cancel?workflow=flow&dryRun", "").Has(t, "matched", "1", "changed", "0")
	f.Expect(200, "POST /v1/workflow-runs/cancel", `{"source": "invoice:42"}`).Has(t, "changed", "1")
	apptest.SameSet(t, []string{startRun(f, forAnn, "Idempotency-Key", "k2")}, runs[0])
	f.Expect(204, "DELETE /v1/workflows/flow", "")
	apptest.SameSet(t, []string{startRun(f, forAnn, "Idempotency-Key", "k")}, runs[0])
	f.Expect(404, "POST /v1/workflows/flow/runs", forAnn)
	f.ExpectMailTo("ann")
}

// slowEntities holds back the processing of events.
type slowEntities struct {
	entity.Store
	released chan struct{}
}

func (s slowEntities) PutSnapshots(ctx context.Context, all []*entity.Snapshot) error {
	select {
	case <-s.released:
		return s.Store.PutSnapshots(ctx, all)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestAnEventThatWasAcceptedInTimeCountsHoweverLateItIsProcessed(t *testing.T) {
	released := make(chan struct{})
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, _ *app.Options) {
		b.Entities = slowEntities{b.Entities, released}
	}})
	putFlow(f, `"steps": [{"waitFor": {"event": "paid", "timeout": "1h"}`+eitherWay)
	run := startRun(f, forAnn)
	id := awaitRun(f, run, "path.0.kind", "waitFor").Text("id")
	f.Expect(202, "POST /v1/events", `{"id": 1, "entityType": "invoice", "entityId": 42, "eventType": "paid"}`)

	// The timeout comes now.
	stored := apptest.Must(f.Backends.Workflows.Get(t.Context(), []string{id}))
	stored[id].Path[0].Until, stored[id].DueAt = time.Now(), time.Now()
	apptest.Must(f.Backends.Workflows.Write(t.Context(), slices.Collect(maps.Values(stored))))
	ignore := func(work.Item, work.Outcome) {}
	if err := f.App.Workflows.Handle(t.Context(), []work.Item{{Subject: id}}, ignore); err != nil {
		t.Fatal(err)
	}
	f.Get(run).Has(t, "status", "running", "step", "1")
	close(released)
	expectPath(t, awaitRun(f, run, "status", "completed"), "event, yes sent")
}

func TestEventsLeadToOnePathInWhateverOrderAndHoweverOftenTheyCome(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Hold()
	const awaitX = `{"waitFor": {"event": "x", "timeout": "1d"}}`
	putFlow(f, onIssue+whileOpen+`"steps": [`+awaitX+`, {"send": "yes"}, `+awaitX+`, {"send": "no"}, `+awaitX+`]`)
	random := rand.New(rand.NewPCG(22, 0))
	var events []string
	want := map[string]string{}
	for invoice := range apitest.Scaled(20, 200) {
		xs, isPaidOff := random.IntN(3), random.IntN(4) == 0
		names := append([]string{"x", "issued"}, slices.Repeat([]string{"x"}, xs)...) // the first is too early
		want[fmt.Sprint(invoice)] = fmt.Sprint("running ", 1+2*xs)
		if isPaidOff {
			names, want[fmt.Sprint(invoice)] = append(names, "paid"), "cancelled"
		}
		for day, name := range names {
			event := fmt.Sprintf(
				`{"occurredAt": "2026-01-0%dT00:00:00Z", "entityType": "invoice", "entityId": %d, "eventType": %q, "payload": %s}`,
				day+1,
				invoice,
				name,
				map[bool]string{true: isPaid, false: isOpen}[name == "paid"],
			)
			events = append(events, slices.Repeat([]string{event}, 1+random.IntN(2))...)
		}
	}
	random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	var calls sync.WaitGroup
	for batch := range slices.Chunk(events, 7) {
		calls.Go(func() { f.Expect(202, "POST /v1/events/batch", `{"items": [`+strings.Join(batch, ",")+`]}`) })
	}
	calls.Wait()
	apitest.Eventually(t, "every run to stand where its events lead", func() bool {
		runs := f.Get("/v1/workflow-runs?limit=1000").List("items")
		return len(runs) == len(want) && !slices.ContainsFunc(runs, func(r apitest.Answer) bool {
			return !strings.HasPrefix(r.Text("status")+" "+r.Text("step"), want[r.Text("source.id")])
		})
	})
}

func TestTheEndOfARunCancelsItsMessagesThatWait(t *testing.T) {
	const toGroup = `{"send": "notice", "to": {"group": "all"}, "except": {"id": "bob"}}`
	for name, c := range map[string]struct{ steps, eventType, status, reason string }{
		"while, at a wait":     {`{"send": "notice"}, {"wait": "1d"}`, "paid", "cancelled", "CONDITION_FALSE"},
		"while, after its end": {`{"send": "notice"}`, "paid", "completed", "CONDITION_FALSE"},
		"while, in a digest":   {`{"send": "comment"}`, "paid", "completed", "CONDITION_FALSE"},
		"while, to a group":    {toGroup, "paid", "completed", "CONDITION_FALSE"},
		"a deletion":           {`{"send": "notice"}, {"wait": "1d"}`, "deleted", "cancelled", "ENTITY_DELETED"},
	} {
		t.Run(name, func(t *testing.T) {
			f := apptest.Start(t, apptest.Setup{})
			f.Put("/v1/business-units/default", `{`+apptest.Quiet(-time.Hour, time.Hour, 0)+`}`)
			f.PutCommentType(`{"window": "1h"}`, "")
			f.Put("/v1/groups/all", `{"name": "All"}`)
			f.Expect(200, "PATCH /v1/groups/all/members", `{"add": [{"id": "ann"}, {"id": "bob"}]}`)
			putFlow(f, onIssue+whileOpen+`"steps": [`+c.steps+`]`)
			f.Emit(apptest.InvoiceEvent(1, "issued", `{"status": "open", "words": "w"}`))
			apitest.Eventually(t, "the message to wait", func() bool {
				return len(f.Messages("reason=QUIET_HOURS"))+len(f.Messages("reason=AWAITING_DIGEST")) == 1
			})
			f.Emit(apptest.InvoiceEvent(2, c.eventType, isPaid))
			apptest.SameSet(t, apptest.Outcomes(f.Messages("")), "ann cancelled "+c.reason)
			f.Get(latestRun(f)).Has(t, "status", c.status)
		})
	}
}

// interruptedNotifications lets something happen just before a notification is stored.
type interruptedNotifications struct {
	notify.Store
	before *atomic.Pointer[func(*notify.Notification)]
}

func (s interruptedNotifications) EnsureAll(
	ctx context.Context,
	all []*notify.Notification,
) ([]*notify.Notification, error) {
	if interrupt := s.before.Swap(nil); interrupt != nil {
		(*interrupt)(all[0])
	}
	return s.Store.EnsureAll(ctx, all)
}

func TestARunThatIsCancelledDuringAHandOverSendsNothing(t *testing.T) {
	var before atomic.Pointer[func(*notify.Notification)]
	f := apptest.Start(t, apptest.Setup{Adjust: func(b *app.Backends, _ *app.Options) {
		b.Notifications = interruptedNotifications{b.Notifications, &before}
	}})
	putFlow(f, `"steps": [{"send": "notice"}]`)
	before.Store(new(func(n *notify.Notification) { f.Expect(200, "POST /v1/workflow-runs/"+n.Cause.ID+"/cancel", "") }))
	run := startRun(f, forAnn)
	f.AwaitIdle()
	f.Get("/v1/notifications/"+f.Get(run).Text("path.0.notification")).Has(t, "status", "cancelled")
	f.ExpectMailTo()
}

func TestOnlyTheRecipientsOwnReplyEndsAWait(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Put("/v1/types/ask", apptest.TypeWith(`"keywords": {"confirm": ["C"]}`))
	putFlow(f, `"steps": [{"send": "ask"}, {"waitFor": {"reply": true, "timeout": "1d"}`+eitherWay)
	run := startRun(f, forAnn)
	asked := f.Await(1, "status=sent_to_provider")[0].Text("id")
	for i, in := range []reply.Incoming{
		{From: "ann@example.com", Text: "I am away", Marks: []reply.Mark{reply.Automatic}},
		{From: "ann@example.com", Text: "forged", Marks: []reply.Mark{reply.DKIMFailed}},
		{From: "eve@example.com", Text: "not hers"},
		{From: "ann@example.com", Text: "c"},
	} {
		in.ID, in.Channel, in.Message = fmt.Sprint(i), catalog.Email, asked
		if err := f.App.Replies.Receive(t.Context(), in); err != nil {
			t.Fatal(err)
		}
	}
	awaitRun(f, run, "status", "completed").Has(t, "path.1.outcome", "reply", "path.1.keyword", "confirm")
}

func TestAReplyInTheInboxAndTheReadingOfADigestEndAWait(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Put("/v1/recipients/account/ann", `{"email": "ann@example.com", "userIds": ["u-ann"]}`)
	f.Put("/v1/types/gathered", `{"name": "N", "category": "c", "digest": {"window": "1s"},
		"channels": {"email": {`+linkedEmail+`, `+trackAll+`}}}`)
	f.Put("/v1/types/ask", `{"name": "N", "category": "c", "keywords": {"confirm": ["C"]},
		"channels": {"inApp": {"title": "Coming?", "allowReply": true}}}`)
	putFlow(f, `"steps": [{"send": "ask"}, {"waitFor": {"reply": "confirm", "timeout": "1d"}},
		{"send": "gathered"}, {"waitFor": {"read": true, "timeout": "1d"}}]`)
	run := startRun(f, forAnn)
	f.Await(1, "status=delivered")
	ann := f.Login("u-ann", "")
	ann.Act(200, ann.Items("")[0], "Reply", `{"text": "C"}`)
	f.Await(1, "status=sent_to_provider")
	_, picture := apitest.Tracked(f.MailTo("ann").HTML)
	f.Visit(200, "GET", picture, apitest.Browser)
	expectPath(t, awaitRun(f, run, "status", "completed"), "ask sent, reply, gathered sent, read")
}

func TestReadingAndClickingEndAWait(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Put("/v1/recipients/account/ann", `{"email": "ann@example.com", "userIds": ["u-ann"]}`)
	f.Put("/v1/types/note", `{"name": "N", "category": "c", "channels": {"inApp": {"title": "Hello"}}}`)
	f.Put("/v1/types/links", `{"name": "N", "category": "c", "channels": {"email": {`+linkedEmail+`, `+trackAll+`}}}`)
	putFlow(f, `"steps": [{"send": "note"}, {"waitFor": {"read": true, "timeout": "1d"}},
		{"send": "links"}, {"waitFor": {"read": true, "timeout": "1d"}}, {"waitFor": {"click": true, "timeout": "1d"}}]`)
	run := startRun(f, forAnn)
	f.Await(1, "status=delivered")
	ann := f.Login("u-ann", "")
	ann.Act(200, ann.Items("")[0], "MarkRead", "")
	f.Await(1, "status=sent_to_provider")
	links, picture := apitest.Tracked(f.MailTo("ann").HTML)
	f.Visit(200, "GET", picture, apitest.Browser)
	awaitRun(f, run, "step", "5")
	f.Click(links[0])
	expectPath(t, awaitRun(f, run, "status", "completed"), "note sent, read, links sent, read, click")
}

func TestATypeThatCannotBeSentParksARunAndOneThatIsOffIsSkipped(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, `"steps": [{"send": "no"}, {"send": "yes"}]`)
	f.Expect(200, "PATCH /v1/business-units/default/settings", `{"changes": [{"type": "no", "enabled": false}]}`)
	if refusal := f.Expect(409, "DELETE /v1/types/yes", "").Body; !strings.Contains(refusal, `\"flow\"`) {
		t.Errorf("the refusal does not name the workflow: %s", refusal)
	}
	f.Put(
		"/v1/types/yes",
		`{"name": "N", "category": "c", "channels": {"email": {"subject": "{{ numbr }}", "text": "t"}}}`,
	)
	run := startRun(f, forAnn)
	awaitRun(f, run, "status", "failed").Has(t, "reason", "SEND_FAILED", "step", "2", "path.0.reason", "TYPE_DISABLED")
	if metrics := f.Get("/metrics").Body; !strings.Contains(metrics, "tidings_workflow_runs_failed 1") {
		t.Error("the metrics do not show the failed run")
	}
	f.Put("/v1/types/yes", apptest.NoticeType)
	expectPath(t, f.Expect(200, "POST "+run+"/retry", ""), "no skipped, yes sent")
	f.Expect(409, "POST "+run+"/retry", "")
	f.Await(1, "status=sent_to_provider")
}

func TestSomeoneWhoCannotBeReachedGetsTheOtherBranch(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, `"steps": [{"send": "notice"}, {"waitFor": {"reply": true, "read": true, "timeout": "100ms"}`+eitherWay)
	f.Expect(422, "POST /v1/workflows/flow/runs", `{}`).Has(t, "field", "to")
	ended := awaitRun(f, startRun(f, `{"to": {"id": "nobody"}}`), "status", "completed")
	ended.Has(t, "path.0.reason", "RECIPIENT_NOT_FOUND", "path.1.outcome", "timeout", "path.2.type", "no")
	f.Await(2, "status=skipped")
}

func TestAWhileThatNoStateCanMendParksARun(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, whileOpen+`"steps": [{"wait": "1d"}]`)
	awaitRun(f, startRun(f, `{"to": {"id": "ann"}}`), "reason", "CONDITION_FAILED")
}

func TestAnEntitysSignalsAreErasedWithIt(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, `"event": {"entityType": "account", "eventType": "joined"},
		"steps": [{"waitFor": {"event": "paid", "timeout": "1d"}}]`)
	f.Emit(`{"id": 1, "entityType": "account", "entityId": "ann", "eventType": "paid"}`)
	topics := []string{entity.Key{BusinessUnit: "default", Type: "account", ID: "ann"}.String()}
	count := func() int { return len(apptest.Must(f.Backends.Workflows.Signals(t.Context(), topics))) }
	before := count()
	f.Expect(200, "POST /v1/recipients/account/ann/erase", "")
	if after := count(); before != 1 || after != 0 {
		t.Errorf("there were %d signals, and are %d", before, after)
	}
}

func TestAWorkflowThatIsOffOrDeletedSendsNothingMore(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	north := f.Unit("north")
	putFlow(f, `"steps": [{"waitFor": {"event": "go", "timeout": "1d"}`+eitherWay)
	own, other := startRun(f, apptest.InUnit("north", forAnn)), startRun(f, forAnn)
	north.Expect(404, "GET "+other, "")
	north.Expect(404, "POST "+other+"/cancel", "")
	north.Expect(403, "PUT /v1/workflows/flow", `{"name": "N", "steps": [{"stop": true}]}`)
	north.Expect(200, "POST /v1/workflow-runs/cancel?workflow=flow&dryRun", "").Has(t, "matched", "1")

	north.Put("/v1/business-units/north/workflows/flow", `{"enabled": false}`)
	north.Expect(202, "POST /v1/workflows/flow/runs", forAnn).Has(t, "status", "cancelled")
	const goOn = `{"id": 1, "entityType": "invoice", "entityId": 42, "eventType": "go"}`
	north.Expect(202, "POST /v1/events", goOn)
	awaitRun(f, own, "reason", "WORKFLOW_DISABLED")
	f.Get(other).Has(t, "status", "running")
	f.Expect(204, "DELETE /v1/workflows/flow", "")
	f.Emit(goOn)
	awaitRun(f, other, "reason", "WORKFLOW_DELETED")
	f.Get("/v1/unsent-notifications").Has(t, "items.0.id", apitest.Absent)
	f.ExpectMailTo()
}

func TestAfterDowntimeAWaitCountsFromWhenTheStepBeforeItRan(t *testing.T) {
	f, mended := startLosing(t, work.Workflow)
	putFlow(f, `"steps": [{"send": "yes"}, {"wait": "1h"}, {"send": "no"}]`)
	run := startRun(f, forAnn)
	id := f.Get(run).Text("id")
	f.Stop()
	stored := apptest.Must(f.Backends.Workflows.Get(t.Context(), []string{id}))
	stored[id].Books.WakeAt = time.Now().Add(-48 * time.Hour)
	apptest.Must(f.Backends.Workflows.Write(t.Context(), slices.Collect(maps.Values(stored))))
	mended.Store(true)
	f.Run(nil)
	apptest.Must(f.App.Workflows.Repair().Step(t.Context(), ""))

	waiting := awaitRun(f, run, "step", "2")
	if due := apptest.Must(time.Parse(time.RFC3339, waiting.Text("dueAt"))); time.Until(due) < 50*time.Minute {
		t.Errorf("the next step is due at %s", due)
	}
}

func TestASimulationKnowsPeopleAndStoresNothing(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Put("/v1/business-units/default", `{"timeZone": "Europe/London"}`)
	f.Put("/v1/recipients/account/ann", `{"email": "ann@example.com", "timeZone": "Asia/Tokyo"}`)
	f.Put("/v1/recipients/attendee/kid", `{"links": [{"id": "ann"}]}`)
	const trial = `{"startAt": "2040-01-02T03:00:00Z", "to": [%s],
		"definition": {"name": "N", "steps": [{"wait": {"at": "09:00"}}, {"send": "notice"}]}}`
	for to, at := range map[string]string{
		`{"id": "ann"}`: "2040-01-03T00:00:00Z",
		`{"kind": "attendee", "id": "kid", "via": "links"}`: "2040-01-03T00:00:00Z",
		`{"id": "ann"}, {"id": "bob"}`:                      "2040-01-02T09:00:00Z",
	} {
		played := f.Expect(200, "POST /v1/workflow-simulations", fmt.Sprintf(trial, to))
		played.Has(t, "sends.0.at", at, "sends.0.messages.0.address", "ann@example.com")
	}
	const wrong = `{"definition": {"name": "N", "steps": [{"send": "nothing"}]}}`
	f.Expect(422, "POST /v1/workflow-simulations", wrong).Has(t, "field", "definition.steps[0].send")
	f.Get("/v1/workflow-runs").Has(t, "items.0.id", apitest.Absent)
	apptest.SameSet(t, apptest.Outcomes(f.Messages("")))
}

func TestRunsAreExportedErasedAndExpired(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, `"steps": [{"wait": "1d"}, {"send": "notice"}]`)
	alone := startRun(f, `{"to": {"id": "ann"}, "data": {"diagnosis": "private"}}`)
	shared := startRun(f, `{"to": [{"id": "ann"}, {"id": "bob"}], "data": {"payer": "ann@example.com", "total": 5}}`)
	stranger := startRun(f, `{"to": {"email": "Zed@example.com", "name": "Zed Zimmer"}}`)
	exported := f.Expect(200, "POST /v1/recipients/account/ann/export", "")
	if len(exported.List("workflowRuns")) != 2 || strings.Contains(exported.Body, "bob") {
		t.Errorf("the export is %s", exported.Body)
	}

	f.Expect(200, "POST /v1/recipients/account/ann/erase", "")
	f.Expect(200, "POST /v1/recipients/contact/zed@example.com/erase", "")
	f.Get(alone).Has(t, "reason", "ERASED", "data", apitest.Absent, "to", apitest.Absent)
	f.Get(stranger).Has(t, "reason", "ERASED", "to", apitest.Absent)
	f.Get(shared).Has(t, "status", "running", "to.0.id", "bob", "data.total", "5", "data.payer", redact.Erased)
	f.Get("/v1/workflow-runs?recipient=account:ann").Has(t, "items.0.id", apitest.Absent)

	f.ApplyRetention(retention.Policy{Messages: time.Millisecond})
	apitest.Eventually(t, "the runs that have ended to go", func() bool {
		return len(f.Get("/v1/workflow-runs").List("items")) == 1
	})
	f.Get(shared).Has(t, "status", "running")
}

func TestSomeoneWhomOnlyAStepNamesIsExportedAndErased(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, `"steps": [{"waitFor": {"event": "go", "timeout": "1d"}}, {"send": "notice"}, {"send": "yes",
		"to": {"id": "{{ boss.id }}", "name": "{{ boss.name }}", "email": "{{ boss.email }}"}}]`)
	run := startRun(f, `{"source": {"type": "invoice", "id": 42}, "to": {"id": "ann"},
		"data": {"boss": {"id": "zed", "name": "Zed Zimmer", "email": "zed@example.com"}, "note": "Ask Zed Zimmer"}}`)
	exported := f.Expect(200, "POST /v1/recipients/account/zed/export", "")
	exported.Has(t, "workflowRuns.0.to.0.id", "zed", "workflowRuns.0.to.1.id", apitest.Absent)

	f.Expect(200, "POST /v1/recipients/account/zed/erase", "")
	if left := f.Get(run).Body; strings.Contains(left, "Zimmer") || strings.Contains(left, "zed@") {
		t.Errorf("the run is %s", left)
	}
	f.Emit(`{"id": 1, "entityType": "invoice", "entityId": 42, "eventType": "go"}`)
	awaitRun(f, run, "status", "completed")
	f.Await(1, "type=notice&status=sent_to_provider")
	f.Await(1, "type=yes&status=skipped")
	f.ExpectMailTo("ann")
}

func TestTwoWhoseAddressesAreTheSourcesOfLiveRunsCanBeErased(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, `"steps": [{"wait": "1d"}, {"send": "notice"}]`)
	for _, id := range []string{"ann", "bob"} {
		run := startRun(f, `{"source": {"type": "signup", "id": "`+id+`@example.com"}, "to": {"id": "cat"}}`)
		f.Expect(200, "POST /v1/recipients/account/"+id+"/erase", "")
		f.Get(run).Has(t, "source.id", redact.Erased)
	}
}

func TestAnEventsDryRunSaysWhichWorkflowsItWouldStart(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	putFlow(f, onIssue+whileOpen+`"steps": [{"wait": "1d"}]`)
	expect := func(eventType, payload, starts, field, value string) {
		t.Helper()
		answer := f.Expect(200, "POST /v1/events?dryRun=true", apptest.InvoiceEvent(2, eventType, payload))
		answer.Has(t, "workflows.0.workflow", "flow", "workflows.0.starts", starts, "workflows.0."+field, value)
	}
	expect("issued", isOpen, "true", "to.0", "account:ann")
	expect("issued", isPaid, "false", "detail", "while is false")
	expect("paid", isOpen, "false", "detail", `it listens to "issued" of "invoice"`)
	f.Get("/v1/workflow-runs").Has(t, "items.0.id", apitest.Absent)
	f.Emit(apptest.InvoiceEvent(1, "issued", isOpen))
	expect("issued", isOpen, "false", "detail", "the entity has a live run")
	f.Put("/v1/business-units/default/workflows/flow", `{"enabled": false}`)
	expect("issued", isOpen, "false", "detail", "the business unit has switched it off")
}
