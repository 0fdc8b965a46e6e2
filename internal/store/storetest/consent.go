package storetest

import (
	"slices"
	"testing"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/page"
)

// Consent is the suite of consent.Store.
func Consent(t *testing.T, open func(*testing.T) consent.Store) {
	run := cases(t, open)
	suppression := func(id, unit, address string, seconds int) consent.Suppression {
		return consent.Suppression{ID: id, Message: "m", CreatedAt: at(seconds), Entry: consent.Entry{
			Address: address, Reason: consent.Bounce, BusinessUnit: unit, Everywhere: true, Detail: "không có",
		}}
	}
	idOf := func(s consent.Suppression) string { return s.ID }
	run("a yes is recorded, stopped, renewed, withdrawn and erased", optInsCase)
	run("each change is logged once, and no repeat is", consentLogCase)
	run("an imported yes undoes no no", importedYesCase)
	run("retention keeps the proof of what stands", consentRetentionCase)
	run("a request is confirmed once, and not after a no", requestsCase)
	run("a group's form keeps its id", signUpFormsCase)
	run("suppressions are ensured, found, listed and lifted", func(t *testing.T, s consent.Store) {
		first := suppression("a", "north", "x", 1)
		check(
			t,
			s.Suppress(
				t.Context(),
				[]consent.Suppression{first, suppression("a", "south", "z", 9), suppression("b", "south", "x", 2)},
			),
		)
		check(
			t,
			s.Suppress(
				t.Context(),
				[]consent.Suppression{
					suppression("b", "west", "z", 9),
					suppression("c", "north", "y", 2),
					suppression("d", "north", "y", 2),
				},
			),
		)
		equal(t, "the first", must(s.Suppression(t.Context(), "a"))(t), &first)
		sameSet(t, "of an address", each(must(s.SuppressionsOf(t.Context(), []string{"x", "z"}))(t), idOf), "a", "b")
		for f, want := range map[consent.Filter][]string{
			{}: {"d", "c", "b", "a"}, {BusinessUnit: "north"}: {"d", "c", "a"}, {Address: "x", BusinessUnit: "south"}: {"b"}, {Reason: consent.Stop}: nil,
		} {
			list := func(p page.Request) (page.Of[consent.Suppression], error) { return s.Suppressions(t.Context(), f, p) }
			sameList(t, "the list", each(allPages(t, list), idOf), want...)
			refusesBadCursors(t, list)
		}
		check(t, s.Lift(t.Context(), []string{"a", "absent"}, consent.Proof{}))
		equal(t, "lifted", must(s.Suppression(t.Context(), "a"))(t), nil)
	})
	run("a suppression is lifted in some business units, until it is added again", func(t *testing.T, s consent.Store) {
		bounce := []consent.Suppression{suppression("a", "north", "x", 1)}
		check(t, s.Suppress(t.Context(), bounce))
		for _, unit := range []string{"north", "south", "north"} {
			check(t, s.LiftIn(t.Context(), unit, []string{"a", "absent"}))
		}
		sameList(t, "lifted in", must(s.SuppressionsOf(t.Context(), []string{"x"}))(t)[0].LiftedIn, "north", "south")
		check(t, s.Suppress(t.Context(), slices.Concat(bounce, bounce)))
		equal(t, "added again", must(s.Suppression(t.Context(), "a"))(t), &bounce[0])
	})
	optOut := func(unit, id, address, category string) consent.OptOut {
		return consent.OptOut{
			BusinessUnit: unit,
			Recipient:    directory.Ref{Kind: directory.Account, ID: id},
			Address:      address,
			Topic:        consent.Topic{Category: category, Channel: catalog.Email},
		}
	}
	run(
		"opt-outs are listed a page at a time, by part of an address or by recipient",
		func(t *testing.T, s consent.Store) {
			check(t, choose(t, s, nil, []consent.OptOut{
				optOut("north", "1", "a_b@x", "news"), optOut("north", "2", "acb@x", "news"),
				optOut("north", "3", "", "trips"), optOut("south", "4", "a_b@x", "news"),
			}))
			listed := func(f consent.RefusalFilter) []string {
				list := func(p page.Request) (page.Of[consent.Refusal], error) { return s.Refusals(t.Context(), f, p) }
				refusesBadCursors(t, list)
				return slices.Sorted(
					slices.Values(each(allPages(t, list), func(r consent.Refusal) string { return r.Recipient.ID })),
				)
			}
			sameList(t, "all", listed(consent.RefusalFilter{}), "1", "2", "3", "4")
			sameList(t, "a category", listed(consent.RefusalFilter{Category: "trips"}), "3")
			sameList(t, "a part", listed(consent.RefusalFilter{BusinessUnit: "north", Part: "_b"}), "1")
			third := []directory.Ref{{Kind: directory.Account, ID: "3"}}
			sameList(t, "or a recipient", listed(consent.RefusalFilter{Part: "cb@", OrOf: third}), "2", "3")
		},
	)
	run(
		"an opt-out is found and removed by recipient or by address, within its business unit and topic",
		func(t *testing.T, s consent.Store) {
			out := []consent.OptOut{
				optOut("north", "1", "old", "news"), optOut("north", "2", "x", "news"), optOut("north", "3", "", "news"),
				optOut("north", "1", "x", "trips"), optOut("south", "1", "x", "news"),
			}
			check(t, choose(t, s, nil, slices.Concat(out, out)))
			found := func(unit, id string, addresses ...string) []string {
				all := must(s.OptOuts(t.Context(), unit, []directory.Ref{{Kind: directory.Account, ID: id}}, addresses))(t)
				return slices.Compact(
					slices.Sorted(slices.Values(each(all, func(o consent.OptOut) string { return o.Recipient.ID + o.Category }))),
				)
			}
			sameList(t, "before", found("north", "1", "x", ""), "1news", "1trips", "2news")
			check(
				t,
				choose(t, s,
					[]consent.OptOut{optOut("north", "1", "x", "news"), optOut("north", "9", "", "news")},
					nil,
				),
			)
			sameList(t, "after", found("north", "3", "x", "old"), "1trips", "3news")
			var refusers []string
			visit := func(ref directory.Ref, address string) { refusers = append(refusers, ref.ID+" "+address) }
			equal(t, "all refusers", must(s.EachRefuser(t.Context(), "south", 1, visit))(t), true)
			sameList(t, "refusers", refusers, out[4].Recipient.ID+" x")
			equal(t, "too many refusers", must(s.EachRefuser(t.Context(), "north", 1, visit))(t), false)
			equal(t, "another's", must(s.OptOuts(t.Context(), "south", nil, []string{"x"}))(t), out[4:])
		},
	)
}
