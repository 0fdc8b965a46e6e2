package console

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidings/tidings/internal/access"
	"github.com/tidings/tidings/internal/address"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/login"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/page"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/provider/preview"
)

func (s *Console) messageRoutes() {
	s.page("/messages", login.Viewer, showMessages)
	s.page("/messages/unsent", login.Viewer, showUnsent)
	s.page("/messages/mailbox", login.Operator, showMailbox) // it has sensitive messages too
	s.page("/messages/{id}", login.Viewer, showMessage)
	s.page("/messages/{id}/attachments/{index}", login.Viewer, func(ctx context.Context, c *call) (answer, error) {
		file, err := c.Messages.Attachment(ctx, c.who, c.id(), c.index())
		return download(file), err
	})
	s.action("/messages/notifications/{id}/cancel", login.Operator, func(ctx context.Context, c *call) (answer, error) {
		_, err := c.Notifications.Cancel(ctx, c.who, c.id())
		return changed(c.url("/messages", "notification", c.id()), "Cancelled the notification", c.id()), err
	})
	for _, a := range messageActions {
		s.action("/messages/{id}/"+a.name, login.Operator, a.doToOne)
		s.form("/messages/bulk/"+a.name, login.Operator, a.showBulk, a.doToAll)
	}
}

func (c *call) index() int {
	index, err := strconv.Atoi(c.r.PathValue("index"))
	return either(err == nil, index, -1)
}

func (c *call) messageTabs() []option {
	tabs := optionsOf("/messages", "Messages", "/messages/unsent", "Not sent", "/messages/holds", "Holds")
	if c.options.UsesPreview && c.mayChange() {
		tabs = append(tabs, option{"/messages/mailbox", "Mailbox"})
	}
	return tabs
}

// messageList is messages with the names that make them readable.
type messageList struct {
	page.Of[*delivery.Message]
	names  map[directory.Ref]string
	topics map[string]string
}

func (c *call) typeOptions(ctx context.Context) ([]option, error) {
	types, err := c.Catalog.Types(ctx, c.who, c.unit.ID)
	return mapped(types, func(t *catalog.Current) option { return option{t.Key, t.Name} }), err
}

func (c *call) findMessages(ctx context.Context, f delivery.Filter, p page.Request) (list messageList, err error) {
	f.ByRollup = true
	if list.Of, err = c.Messages.List(ctx, c.reach(), f, p); err != nil {
		return list, err
	}
	return c.named(ctx, list.Of)
}

func (c *call) named(ctx context.Context, found page.Of[*delivery.Message]) (messageList, error) {
	list := messageList{Of: found, topics: map[string]string{}}
	for _, m := range found.Items {
		if topic := cmp.Or(m.Campaign, m.Type); list.topics[topic] == "" {
			var err error
			if list.topics[topic], err = c.topicOf(ctx, m); err != nil {
				return list, err
			}
		}
	}
	var err error
	list.names, err = c.Directory.Names(ctx, c.reach(), mapped(found.Items, func(m *delivery.Message) directory.Ref { return m.Recipient }))
	return list, err
}

func (c *call) topicOf(ctx context.Context, m *delivery.Message) (string, error) {
	if m.Campaign != "" {
		return c.Campaigns.NameOf(ctx, c.reach(), m.Campaign)
	}
	t, err := c.Catalog.Type(ctx, m.Type)
	if t == nil {
		return cmp.Or(m.Type, "Test of a campaign"), err
	}
	return t.Name, nil
}

func (l messageList) topic(m *delivery.Message) string { return l.topics[cmp.Or(m.Campaign, m.Type)] }

func (l messageList) person(m *delivery.Message) string {
	return cmp.Or(l.names[m.Recipient], either(m.Channel.ReachesLogin(), "", m.Address), m.Recipient.String())
}

var (
	notificationID = regexp.MustCompile(`^[0-9a-z]{24}$`)
	messageID      = regexp.MustCompile(`^(cmp_)?[0-9a-z]{24}-\d+-[0-9a-z]+$`)
)

// messageFilter reads the URL. Name is what was searched for, if that is nothing that a message has.
func (c *call) messageFilter() (f delivery.Filter, name string, err error) {
	if err = c.read(c.query, &f); !f.To.IsZero() && len(c.query.Get("to")) == len("2027-01-31") {
		f.To = f.To.In(c.zone()).AddDate(0, 0, 1) // a person means the whole last day
	}
	q := strings.TrimSpace(c.query.Get("q"))
	_, isRef := directory.ParseRef(q)
	switch spelled, notAddress := address.Either(q, c.unit.Region); {
	case isRef:
		f.Recipient = q
	case notAddress == nil:
		f.Address = spelled
	case strings.Contains(q, ":"):
		f.Source = q
	case notificationID.MatchString(q):
		f.Notification = q
	default:
		name = q
	}
	return f, name, err
}

type messageSearch struct {
	messageList
	filter delivery.Filter
	types  []option
	// people are those whom a name may mean.
	people []*directory.Recipient
	unsent []notify.Summary
	// isCancellable says that the search is for one notification, of which something has yet to go.
	isCancellable bool
}

func showMessages(ctx context.Context, c *call) (answer, error) {
	var found messageSearch
	filter, name, err := c.messageFilter()
	if messageID.MatchString(name) {
		return done{To: c.url("/messages/" + name)}, nil
	}
	if name != "" && err == nil {
		var candidates page.Of[*directory.Recipient]
		candidates, err = c.Directory.Recipients(ctx, c.reach(), directory.Filter{Query: name}, page.Request{Limit: 20})
		if found.people = candidates.Items; len(found.people) == 1 {
			filter.Recipient, name, found.people = found.people[0].Ref().String(), "", nil
		}
	}
	if found.filter = filter; name == "" && err == nil {
		found.messageList, err = c.findMessages(ctx, filter, c.paging())
	}
	if filter.Source != "" && err == nil {
		var unsent page.Of[notify.Summary]
		unsent, err = c.Notifications.Unsent(ctx, c.reach(), notify.UnsentFilter{Source: filter.Source}, page.Request{Limit: 20})
		found.unsent = unsent.Items
	}
	if filter.Notification != "" && err == nil {
		n, _ := c.Notifications.Summary(ctx, c.who, filter.Notification) // without it, the page only lacks a button
		found.isCancellable = n.Status == notify.StatusScheduled || n.Status == notify.StatusProcessing
	}
	types, typesErr := c.typeOptions(ctx)
	found.types = types
	return view{"Messages", c.messagesPage(found)}, cmp.Or(c.shownIfInvalid(err), typesErr)
}

func showUnsent(ctx context.Context, c *call) (answer, error) {
	unsent, err := c.Notifications.Unsent(ctx, c.who, notify.UnsentFilter{}, c.paging())
	return view{"Not sent", c.unsentPage(unsent)}, err
}

func showMailbox(_ context.Context, c *call) (answer, error) {
	all := c.Preview.Latest(c.who.Sees)
	open := cmp.Or(all...)
	for _, m := range all {
		open = either(m.ID == c.query.Get("open"), m, open)
	}
	listed, err := page.Slice(all, c.paging(), func(m *preview.Message) string { return m.ID })
	return view{"Preview mailbox", c.mailboxPage(listed, open)}, err
}

// messageAction is something that an operator can do to one message, or to all that match.
type messageAction struct {
	name, label, did, warning string
	from                      []delivery.Status
	one                       func(*delivery.Messages, context.Context, access.Principal, string) (*delivery.Message, error)
	all                       func(*delivery.Messages, context.Context, access.Principal, delivery.Selection) (delivery.Tally, error)
}

var messageActions = []messageAction{
	{
		"retry", "Send again", "Queued %s again", "They go with the content that they were made with. One that may have gone already is marked as a possible duplicate.",
		[]delivery.Status{delivery.Failed, delivery.Uncertain, delivery.Cancelled, delivery.RetryReady}, (*delivery.Messages).Retry, (*delivery.Messages).RetryAll,
	},
	{
		"cancel", "Cancel", "Cancelled %s", "Only those that have not gone are cancelled. They can be sent again later.",
		[]delivery.Status{delivery.Created, delivery.RetryReady}, (*delivery.Messages).Cancel, (*delivery.Messages).CancelAll,
	},
	{
		"dismiss", "Leave as is", "Left %s as uncertain", "They stay on record as uncertain, and no longer ask for a decision.",
		[]delivery.Status{delivery.Uncertain}, (*delivery.Messages).Dismiss, (*delivery.Messages).DismissAll,
	},
}

func (a messageAction) doToOne(ctx context.Context, c *call) (answer, error) {
	_, err := a.one(c.Messages, ctx, c.who, c.id())
	return changed(c.url("/messages/"+c.id()), fmt.Sprintf(a.did, "the message"), c.id()), err
}

func (a messageAction) run(ctx context.Context, c *call, dryRun bool) (delivery.Tally, error) {
	filter, name, err := c.messageFilter()
	if err != nil || name != "" {
		return delivery.Tally{}, cmp.Or[error](err, problem.Invalid("", "choose one person first"))
	}
	return a.all(c.Messages, ctx, c.reach(), delivery.Selection{Filter: filter, DryRun: dryRun})
}

func (a messageAction) showBulk(ctx context.Context, c *call) (_ answer, err error) {
	var tally delivery.Tally
	if c.isCounting() {
		tally, err = a.run(ctx, c, true)
	}
	return view{a.label, c.bulkPage(a, tally.Matched)}, c.shownIfInvalid(err)
}

func (a messageAction) doToAll(ctx context.Context, c *call) (answer, error) {
	tally, err := a.run(ctx, c, false)
	return changed(c.carrying(Path+"/messages", "count", ""), fmt.Sprintf(a.did, messages(tally.Changed)), c.filterWords()).everywhere(c.seesAll()), err
}

// filterWords spells out the search in the URL.
func (c *call) filterWords() string {
	var words []string
	for _, name := range []string{"q", "recipient", "address", "source", "notification", "campaign", "status", "reason", "channel", "type", "provider", "from", "to"} {
		if value := c.query.Get(name); value != "" {
			words = append(words, either(name == "q", "", capital(name)+": ")+value)
		}
	}
	return listed(append(words, either(c.seesAll(), "in all business units", ""))...)
}
