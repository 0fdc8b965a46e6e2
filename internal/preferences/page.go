// Package preferences is the hosted page on which recipients choose what they get, and the target of one-click unsubscribe.
package preferences

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"slices"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/problem"
)

const maxFormBytes = 256 << 10

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styles string

	pageTemplate = template.Must(template.New("page").Parse(pageSource))
	stylesHash   = sha256.Sum256([]byte(styles))
	policy       = "default-src 'none'; form-action 'self'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(stylesHash[:]) + "'"
)

// Page serves a route whose {token} is a link's. Only a POST changes anything, as mail scanners follow links.
type Page struct {
	Consent *consent.Service
	Refresh func(context.Context) error
	Log     *slog.Logger
}

// view is what the template shows.
type view struct {
	words
	Styles template.CSS
	Sender string
	// Heading and Notice are all that an error has.
	Heading, Notice string
	// Offer is the opt-out that the link was made for, while it has not been taken.
	Offer, Address string
	Rows           []row
}

type row struct {
	Category string
	Boxes    []box
}

type box struct {
	Label, Value string
	Enabled      bool
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	v := view{words: wordsFor(r.Header.Get("Accept-Language")), Styles: template.CSS(styles)}
	status := http.StatusOK
	switch err := p.serve(r, &v); {
	case problem.Is(err, problem.CodeNotFound):
		status, v = http.StatusNotFound, view{words: v.words, Styles: v.Styles, Heading: v.BadLink, Notice: v.BadLinkHelp}
	case err != nil:
		p.Log.Error("the preference page failed", "error", err)
		status, v = http.StatusServiceUnavailable, view{words: v.words, Styles: v.Styles, Heading: v.Failed, Notice: v.FailedHelp}
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", policy)
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, v) // it fails only when the caller has gone
}

func (p *Page) serve(r *http.Request, v *view) error {
	ctx := r.Context()
	if err := p.Refresh(ctx); err != nil {
		return err
	}
	person, err := p.Consent.Bearer(ctx, r.PathValue("token"))
	if err != nil {
		return err
	}
	if person.Locale != "" {
		v.words = wordsFor(person.Locale)
	}
	present, err := p.Consent.Preferences(ctx, person)
	if err == nil && r.Method == http.MethodPost {
		var answers []consent.Preference
		if answers, err = answersOf(r, person, present); err == nil {
			err = p.Consent.Choose(context.WithoutCancel(ctx), person, answers)
		}
		if err != nil {
			return err
		}
		if present, err = p.Consent.Preferences(ctx, person); r.PostForm.Has("save") {
			v.Notice = v.Saved
		}
	}
	v.show(person, present)
	return err
}

// answersOf reads the page's own form. Any other POST is the one click of RFC 8058, in either of its encodings.
func answersOf(r *http.Request, person *consent.Person, present []consent.Preference) ([]consent.Preference, error) {
	if err := r.ParseForm(); err != nil {
		return nil, problem.NotFound("the form")
	}
	var answers []consent.Preference
	for _, p := range present {
		value := valueOf(p.Topic)
		if !r.PostForm.Has("save") && p.Topic == person.Topic {
			answers = append(answers, consent.Preference{Topic: p.Topic})
		} else if on := slices.Contains(r.PostForm["on"], value); on != slices.Contains(r.PostForm["was"], value) {
			// Only boxes that were changed count, so that a page left open undoes nothing.
			answers = append(answers, consent.Preference{Topic: p.Topic, Enabled: on})
		}
	}
	return answers, nil
}

func valueOf(t consent.Topic) string { return string(t.Channel) + ":" + t.Category }

func (v *view) show(person *consent.Person, preferences []consent.Preference) {
	if v.Heading = v.Title; person.Unit.Name != person.Unit.ID {
		v.Sender = person.Unit.Name
	}
	if v.Address = cmp.Or(person.Addresses[catalog.Email], person.Addresses[catalog.SMS]); person.Topic.Channel == catalog.SMS {
		v.Address = person.Addresses[catalog.SMS]
	}
	for _, p := range preferences {
		category, channel := labelOf(p.Category), v.Channels[p.Channel]
		if p.Topic == person.Topic && p.Enabled {
			v.Offer = fmt.Sprintf(v.Question, category, channel)
		} else if p.Topic == person.Topic && v.Notice == "" {
			v.Notice = fmt.Sprintf(v.Unsubscribed, category, channel)
		}
		if person.Addresses[p.Channel] == "" && p.Topic != person.Topic {
			continue
		}
		if len(v.Rows) == 0 || v.Rows[len(v.Rows)-1].Category != category {
			v.Rows = append(v.Rows, row{Category: category})
		}
		last := &v.Rows[len(v.Rows)-1]
		last.Boxes = append(last.Boxes, box{Label: channel, Value: valueOf(p.Topic), Enabled: p.Enabled})
	}
}
