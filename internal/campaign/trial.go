package campaign

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

// What a winner is chosen by.
const (
	ByOpens  = "opens"
	ByClicks = "clicks"
	ByHand   = "manual"
)

const (
	defaultShare = 0.2
	leastShare   = 0.01
	defaultWait  = 4 * time.Hour
	longestWait  = 30 * 24 * time.Hour
)

// TrialRules say how a campaign's variants are tried.
type TrialRules struct {
	Share Share           `json:"share,omitempty" doc:"The part of the audience that the variants go to, all together: from 0.01 to 1, and 0.2 by default. A number over 1 is in per cent."`
	Wait  *input.Duration `json:"wait,omitempty" doc:"From the trial's last message to the choice of the winner: from 1s to 30d, and 4h by default."`
	By    string          `json:"by,omitempty" enum:"opens,clicks,manual" synonyms:"open:opens,opened:opens,click:clicks,clicked:clicks,hand:manual" doc:"By default clicks if they are tracked, else opens if those are, else manual."`
}

// Share is a part of a whole.
type Share float64

// AssignFrom implements input.Assigner. It also takes a share in per cent: with the sign, or as a number over 1.
func (s *Share) AssignFrom(tree any) error {
	var text string
	switch given := tree.(type) {
	case json.Number:
		text = string(given)
	case input.Word:
		text = given.Text
	case string:
		text = given
	}
	digits, hasSign := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if hasSign || share > 1 {
		share /= 100
	}
	if isPart := share >= leastShare && share <= 1; err != nil || !isPart {
		return problem.Invalid("", "must be from 0.01 to 1, such as 0.2 for a fifth, or from 1%% to 100%%")
	}
	*s = Share(share)
	return nil
}

// fillTrial gives variants a trial with its defaults. To choose by opens or clicks is to ask for them to be counted.
func (d *Definition) fillTrial() {
	if len(d.Variants) == 0 {
		return
	}
	rules := *cmp.Or(d.Trial, &TrialRules{})
	d.Trial = &rules
	rules.Share = cmp.Or(rules.Share, defaultShare)
	rules.Wait = cmp.Or(rules.Wait, new(input.Duration(defaultWait)))
	if d.Tracking == nil && (rules.By == ByOpens || rules.By == ByClicks) {
		d.Tracking = &catalog.Tracking{Opens: rules.By == ByOpens, Clicks: rules.By == ByClicks}
	}
	rules.By = cmp.Or(rules.By, bestMeasure(d.tracking()))
}

func (s *Settings) tracking() catalog.Tracking { return *cmp.Or(s.Tracking, &catalog.Tracking{}) }

// bestMeasure prefers clicks, which machines blur less than opens.
func bestMeasure(tracking catalog.Tracking) string {
	switch {
	case tracking.Clicks:
		return ByClicks
	case tracking.Opens:
		return ByOpens
	}
	return ByHand
}

func (d *Definition) checkTrial() error {
	if d.Trial == nil {
		return nil
	}
	if len(d.Variants) < 2 {
		return problem.Invalid("variants", "must be at least two, for a trial to compare")
	}
	if err := d.Trial.Wait.CheckWithin("trial.wait", time.Second, longestWait); err != nil {
		return err
	}
	by := d.Trial.By
	if by == ByHand {
		return nil
	}
	if (by == ByOpens && !d.tracking().Opens) || (by == ByClicks && !d.tracking().Clicks) {
		return problem.Invalid("trial.by", "cannot be %s, as those are not counted; turn their tracking on", by)
	}
	for i := range d.Variants {
		if email := d.Variants[i].Over(&d.Templates).Channels.Email; email == nil || email.Markdown+email.HTML == "" {
			return problem.Invalid("trial.by", "cannot be %s, which only an email in Markdown or HTML reports", by)
		}
	}
	return nil
}

// variantOf returns a person's variant, counted from one, or zero for someone outside the trial.
// It follows from their key alone. The campaign's id is in it so that each trial falls on other people.
func (c *Campaign) variantOf(person directory.Ref) int {
	if len(c.Variants) == 0 {
		return 0
	}
	sum := sha256.Sum256([]byte(c.ID + " " + person.String()))
	place := float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
	if place >= float64(c.Trial.Share) {
		return 0
	}
	return 1 + int(binary.BigEndian.Uint32(sum[4:])%uint32(len(c.Variants)))
}

// nameOf returns that of a variant, counted from one, or "" for zero.
func (c *Campaign) nameOf(variant int) string {
	if variant == 0 {
		return ""
	}
	return c.Variants[variant-1]
}

// variantNamed undoes nameOf.
func (c *Campaign) variantNamed(name string) (int, error) {
	i := slices.IndexFunc(c.Variants, func(own string) bool { return strings.EqualFold(own, name) })
	switch {
	case i >= 0 || name == "":
		return i + 1, nil
	case len(c.Variants) == 0:
		return 0, problem.Invalid("variant", "cannot be given, as the campaign has no variants")
	}
	return 0, problem.Invalid("variant", "must be one of %s", strings.Join(c.Variants, ", "))
}

// VariantSize is how many people are in a trial with one variant.
type VariantSize struct {
	Name   string `json:"name"`
	People int    `json:"people" doc:"Those who have an address of their own."`
}

// sizesWith adds the people of a chunk to the sizes so far.
func (c *Campaign) sizesWith(sizes []VariantSize, chunk *plan.Chunk) []VariantSize {
	for _, name := range c.Variants[len(sizes):] {
		sizes = append(sizes, VariantSize{Name: name})
	}
	for i := range chunk.Targets {
		if t := &chunk.Targets[i]; c.isTriedOn(t, chunk) {
			sizes[t.Variant-1].People++
		}
	}
	return sizes
}

func (c *Campaign) isTriedOn(t *plan.Target, chunk *plan.Chunk) bool {
	if t.Variant == 0 {
		return false
	}
	_, reason, _ := notify.Destination(t, c.mainChannel(), &chunk.Plan)
	return reason == ""
}
