package storetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/page"
)

func member(ref directory.Ref, units ...string) *directory.Recipient {
	return &directory.Recipient{Kind: ref.Kind, ID: ref.ID, BusinessUnits: units, Active: true}
}

type present = map[directory.Ref]*directory.Recipient

// change applies changes, having matched those whom they put or remove.
func change(t *testing.T, s directory.Store, c directory.Changes) {
	t.Helper()
	m := directory.Match{Refs: c.Remove}
	for _, r := range c.Put {
		m.Refs = append(m.Refs, r.Ref())
	}
	check(t, s.ChangeRecipients(t.Context(), m, func(present) (directory.Changes, error) { return c, nil }))
}

func put(t *testing.T, s directory.Store, recipients ...*directory.Recipient) {
	t.Helper()
	change(t, s, directory.Changes{Put: recipients})
}

func refsOf(recipients []*directory.Recipient) []string {
	return each(recipients, func(r *directory.Recipient) string { return r.Ref().String() })
}

// Directory is the suite of directory.Store. An empty one has the business unit named default.
func Directory(t *testing.T, open func(*testing.T) directory.Store) {
	run := cases(t, open)
	ref := directory.Ref{Kind: directory.Account, ID: "7"}
	stored := func(t *testing.T, s directory.Store) *directory.Recipient {
		t.Helper()
		return must(s.Recipients(t.Context(), []directory.Ref{ref, ref}))(t)[ref]
	}
	run("a business unit is made and replaced", func(t *testing.T, s directory.Store) {
		equal(t, "absent", must(s.Unit(t.Context(), "north"))(t), nil)
		for _, u := range []directory.Unit{
			{ID: "north", Name: "Bắc", TimeZone: "Asia/Ho_Chi_Minh", Locale: "vi", Region: "VN", From: "a@example.com", ContactEmail: "b@example.com"},
			{ID: "north", ReplyTo: "Desk <desk@example.com>"},
			{ID: "north", Senders: []string{"example.com", "a@example.org"}},
			{ID: "north", Brand: &directory.Brand{LogoURL: "https://example.com/l.png", Color: "#f80", PostalAddress: "1\n2"}},
			{ID: "north", Attributes: input.Object{"phone": "555", "rooms": json.Number("12345678901234567890")}},
			{ID: "north"},
		} {
			check(t, s.PutUnit(t.Context(), u))
			equal(t, "unit", must(s.Unit(t.Context(), "north"))(t), &u)
		}
	})
	run("a login remembers who named it, and whether it was opened", func(t *testing.T, s directory.Store) {
		own := member(ref, "default")
		other := member(directory.Ref{Kind: directory.Account, ID: "8"}, "north")
		own.UserIDs, other.UserIDs = []string{"u"}, []string{"u"}
		bindings := func() []string {
			return each(must(s.Bindings(t.Context(), "u"))(t), func(b directory.Binding) string {
				return fmt.Sprintf("%s %s %t", b.ID, b.ClaimedBy, b.Opened)
			})
		}
		change(t, s, directory.Changes{Put: []*directory.Recipient{own}, ClaimedBy: "default"})
		change(t, s, directory.Changes{Put: []*directory.Recipient{other}, ClaimedBy: "north"})
		check(t, s.MarkOpened(t.Context(), "u", other.Ref()))
		put(t, s, own)
		sameList(t, "claimed", bindings(), "7 default false", "8 north true")
		change(t, s, directory.Changes{Put: []*directory.Recipient{own}, Confirms: true})
		sameList(t, "confirmed", bindings(), "7  false", "8 north true")
		change(t, s, directory.Changes{Remove: []directory.Ref{other.Ref()}})
		former := must(s.FormerUnits(t.Context(), []directory.Ref{ref, other.Ref()}))(t)
		equal(t, "former units", former, map[directory.Ref][]string{other.Ref(): {"north"}})
	})
	run("business units are paged by id", func(t *testing.T, s directory.Store) {
		for _, id := range []string{"b", "a-1", "Z", "a"} {
			check(t, s.PutUnit(t.Context(), directory.Unit{ID: id}))
		}
		list := func(p page.Request) (page.Of[directory.Unit], error) { return s.Units(t.Context(), p) }
		sameList(
			t,
			"units",
			each(allPages(t, list), func(u directory.Unit) string { return u.ID }),
			"Z",
			"a",
			"a-1",
			"b",
			"default",
		)
		refusesBadCursors(t, list)
	})
	run("sites with the same id in two business units never meet", func(t *testing.T, s directory.Store) {
		south := directory.Site{ID: "a", Name: "South's", ContactEmail: "s@example.com"}
		check(t, s.PutSite(t.Context(), "south", directory.Site{ID: "a"}))
		check(t, s.PutSite(t.Context(), "south", south))
		for _, id := range []string{"d", "a", "c", "b"} {
			check(t, s.PutSite(t.Context(), "north", directory.Site{ID: id}))
		}
		equal(t, "north's", must(s.Site(t.Context(), "north", "a"))(t), &directory.Site{ID: "a"})
		check(t, s.DeleteSite(t.Context(), "north", "a"))
		check(t, s.DeleteSite(t.Context(), "north", "a"))
		equal(t, "deleted", must(s.Site(t.Context(), "north", "a"))(t), nil)
		equal(t, "south's", must(s.Site(t.Context(), "south", "a"))(t), &south)
		list := func(p page.Request) (page.Of[directory.Site], error) { return s.Sites(t.Context(), "north", p) }
		equal(t, "sites", allPages(t, list), []directory.Site{{ID: "b"}, {ID: "c"}, {ID: "d"}})
		refusesBadCursors(t, list)
	})
	run("a recipient keeps every field, and its memberships follow it", func(t *testing.T, s directory.Store) {
		activeIn := func() map[string]bool {
			units := map[string]bool{}
			for _, unit := range []string{"north", "south"} {
				if active, belongs := must(s.ActiveIn(t.Context(), unit, []directory.Ref{ref}))(t)[ref]; belongs {
					units[unit] = active
				}
			}
			return units
		}
		r := &directory.Recipient{
			Kind:          ref.Kind,
			ID:            ref.ID,
			Name:          "Nguyễn 🎈",
			Email:         "n@example.com",
			Phone:         "+12025550100",
			UserIDs:       []string{"u"},
			BusinessUnits: []string{"north", "south"},
			Sites:         []string{"a"},
			Locale:        "vi",
			TimeZone:      "UTC",
			Active:        true,
			Attributes: input.Object{
				"long": json.Number("12345678901234567890"),
			},
			Links: []directory.Ref{{Kind: directory.Contact, ID: "1"}},
		}
		put(t, s, r)
		equal(t, "recipient", stored(t, s), r)
		equal(t, "active", activeIn(), map[string]bool{"north": true, "south": true})
		r.BusinessUnits, r.Active = []string{"south"}, false
		put(t, s, r)
		equal(t, "inactive", activeIn(), map[string]bool{"south": false})
		change(t, s, directory.Changes{Remove: []directory.Ref{ref}})
		equal(t, "removed", stored(t, s), nil)
		equal(t, "memberships left", len(activeIn()), 0)
	})
	run("a refused change returns its error and stores nothing", func(t *testing.T, s directory.Store) {
		put(t, s, member(ref, "north"))
		refusal := errors.New("refused")
		err := s.ChangeRecipients(
			t.Context(),
			directory.Match{Refs: []directory.Ref{ref}},
			func(present) (directory.Changes, error) {
				return directory.Changes{Put: []*directory.Recipient{member(ref, "south")}}, refusal
			},
		)
		equal(t, "the error is the change's", errors.Is(err, refusal), true)
		equal(t, "recipient", stored(t, s), member(ref, "north"))
	})
	run("many new people join their business unit and group, also among others", func(t *testing.T, s directory.Store) {
		const each = 120
		group := directory.Group{ID: "many", BusinessUnit: "north", Name: "Many"}
		var all []directory.Ref
		for _, form := range []string{"%03d-first", "%03d-between", "%03d-first"} {
			c := directory.Changes{Group: group}
			for i := range each {
				r := member(directory.Ref{Kind: directory.Contact, ID: fmt.Sprintf(form, i)}, "north")
				r.Name, r.Active = "two\nlines", i > 0
				c.Put, c.Join = append(c.Put, r), append(c.Join, r.Ref())
			}
			change(t, s, c)
			all = append(all, c.Join...)
		}
		members := must(s.Members(t.Context(), "north", []string{"many"}, directory.Ref{}, 1000))(t)
		equal(t, "members", len(members), 2*each)
		equal(t, "name", members[0].Name, "two\nlines")
		active := must(s.ActiveIn(t.Context(), "north", all))(t)
		equal(t, "memberships", len(active), 2*each)
		equal(t, "activity", []bool{active[all[0]], active[all[1]]}, []bool{false, true})
	})
	run("racing changes lose no update", func(t *testing.T, s directory.Store) {
		race(t, func(int) (bool, error) {
			return true, s.ChangeRecipients(
				t.Context(),
				directory.Match{Refs: []directory.Ref{ref}},
				func(found present) (directory.Changes, error) {
					next := member(ref, "north")
					next.Name = "x"
					if found[ref] != nil {
						next.Name += found[ref].Name
					}
					return directory.Changes{Put: []*directory.Recipient{next}}, nil
				},
			)
		})
		equal(t, "changes kept", len(stored(t, s).Name), racers)
	})
	run("recipients are filtered and paged", func(t *testing.T, s directory.Store) {
		for text, units := range map[string][]string{
			"account:1": {"north"}, "account:10": {"north", "south"}, "account:2": {"south"}, "account:a:b": {"north"},
			"attendee:1": {"north"}, "employee:1": {"south"},
		} {
			ref, _ := directory.ParseRef(text)
			put(t, s, member(ref, units...))
		}
		for f, want := range map[directory.Filter][]string{
			{}:                        {"account:1", "account:10", "account:2", "account:a:b", "attendee:1", "employee:1"},
			{Kind: directory.Account}: {"account:1", "account:10", "account:2", "account:a:b"},
			{Kind: directory.Contact}: nil,
			{BusinessUnit: "south"}:   {"account:10", "account:2", "employee:1"},
			{BusinessUnit: "north", Kind: directory.Account}: {"account:1", "account:10", "account:a:b"},
		} {
			list := func(p page.Request) (page.Of[*directory.Recipient], error) {
				return s.ListRecipients(t.Context(), f, p)
			}
			sameList(t, f.BusinessUnit+"/"+string(f.Kind), refsOf(allPages(t, list)), want...)
			refusesBadCursors(t, list)
		}
	})
}
