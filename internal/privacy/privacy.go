// Package privacy exports and erases what is kept about one person.
package privacy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/access"
	"github.com/tidings/tidings/internal/campaign"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/entity"
	"github.com/tidings/tidings/internal/inbox"
	"github.com/tidings/tidings/internal/login"
	"github.com/tidings/tidings/internal/page"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/reminder"
	"github.com/tidings/tidings/internal/report"
)

// Service reaches across business units, so it serves only the installation.
type Service struct {
	People    directory.Store
	Directory *directory.Directory
	Messages  *delivery.Messages
	Campaigns campaign.Store
	Ledger    delivery.LedgerStore
	Consent   consent.Store
	Inbox     *inbox.Service
	Entities  *entity.Service
	Reminders *reminder.Service
	Reports   *report.Service
	Tickets   login.Tickets
}

// Scope is what only the host knows to be about a person.
type Scope struct {
	Entities []entity.Key `json:"entities,omitempty" maxItems:"1000" doc:"The person's entities, beside the one whose type and id are the recipient's."`
}

// person is all that leads to someone's data.
type person struct {
	ref directory.Ref
	// recipient is nil for someone who was removed, or is known only by an address.
	recipient *directory.Recipient
	messages  []*delivery.Message
	addresses []string
	units     []string
	inboxes   []string
	entities  []entity.Key
}

func (s *Service) find(ctx context.Context, who access.Principal, ref directory.Ref, scope Scope) (*person, error) {
	if err := who.RequireInstallation("export or erase a person's data"); err != nil {
		return nil, err
	}
	found, err := s.People.Recipients(ctx, []directory.Ref{ref})
	p := &person{ref: ref, recipient: found[ref], inboxes: []string{ref.Inbox()}}
	if err == nil {
		err = s.findMessages(ctx, p)
	}
	if err == nil && p.recipient == nil && len(p.messages) == 0 && len(scope.Entities) == 0 {
		err = problem.NotFound("recipient %s", ref)
	}
	if r := p.recipient; r != nil {
		p.addresses, p.units = append(p.addresses, strings.ToLower(r.Email), r.Phone), append(p.units, r.BusinessUnits...)
		for _, user := range r.UserIDs {
			// Imported messages belong to a login, which may be somebody else's too.
			owners, ownersErr := s.People.ByLogin(ctx, user)
			if err = cmp.Or(err, ownersErr); len(owners) == 1 && r.Kind == directory.Account {
				p.inboxes = append(p.inboxes, inbox.LegacyPrefix+user)
			}
		}
	}
	p.addresses, p.units, p.inboxes = distinct(p.addresses), distinct(p.units), distinct(p.inboxes)
	for _, unit := range p.units {
		p.entities = append(p.entities, entity.Key{BusinessUnit: unit, Type: string(ref.Kind), ID: ref.ID})
	}
	for _, k := range scope.Entities {
		if k.BusinessUnit = cmp.Or(k.BusinessUnit, access.DefaultUnit); !slices.Contains(p.entities, k) {
			p.entities = append(p.entities, k)
		}
	}
	return p, err
}

// findMessages also takes those that went to the person's addresses with no recipient named, but not those of someone who shares one.
func (s *Service) findMessages(ctx context.Context, p *person) error {
	filters := []delivery.Filter{{Recipient: p.ref.String()}}
	if r := p.recipient; r != nil {
		for _, address := range distinct([]string{r.Email, r.Phone}) {
			filters = append(filters, delivery.Filter{Address: address})
		}
	}
	seen := map[string]bool{}
	for _, f := range filters {
		all, err := page.Collect(func(r page.Request) (page.Of[*delivery.Message], error) { return s.Messages.Store.List(ctx, f, r) })
		if err != nil {
			return err
		}
		for _, m := range all {
			if !seen[m.ID] && (m.Recipient == p.ref || !m.InDirectory) {
				seen[m.ID], p.messages, p.units = true, append(p.messages, m), append(p.units, m.BusinessUnit)
				p.addresses = append(p.addresses, strings.ToLower(m.Address))
			}
		}
	}
	return nil
}

func distinct(texts []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool { return text == "" })
}

// inboxOf returns every message in the person's inboxes.
func (s *Service) inboxOf(ctx context.Context, p *person) (all []*inbox.Message, err error) {
	for _, partition := range p.inboxes {
		for _, view := range []inbox.View{"", inbox.Archived} {
			for q := (inbox.Query{Partition: partition, View: view, Limit: 1000}); ; {
				found, err := s.Inbox.Store.List(ctx, q)
				if err != nil {
					return nil, err
				} else if len(found) == 0 {
					break
				}
				all, q.After = append(all, found...), found[len(found)-1].Position()
			}
		}
	}
	return all, nil
}
