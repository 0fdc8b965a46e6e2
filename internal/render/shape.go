package render

import (
	"crypto/rand"
	"errors"
	"html"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/PuerkitoBio/goquery"
	"github.com/vanng822/go-premailer/premailer"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
)

// A slot is marked by letters and digits, which Markdown, HTML and CSS all leave alone.
// The leading digit keeps <{{ email }}> from reading as a tag.
var (
	slotPrefix   = "0" + strings.ToLower(rand.Text()[:10]) + "x"
	slotPattern  = regexp.MustCompile(slotPrefix + `(\d+)x`)
	contentToken = slotPrefix + "content"
)

// Raw HTML is allowed because it can only be the author's.
var markdown = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough),
	goldmark.WithRendererOptions(markdownhtml.WithUnsafe()),
)

// shape is an email's HTML and text parts with the values left out.
type shape struct {
	once       sync.Once
	html, text form
	err        error
}

// form is fixed text around slots: it has one more text than slots.
type form struct {
	texts []string
	slots []int // positions among the pieces
	size  int
}

// convert fills in the shape, and returns its size in bytes.
func (s *shape) convert(pieces []piece, bodyLength int, isMarkdown bool) int {
	page, err := guarded(func() (string, error) {
		body := withSlots(pieces[:bodyLength], 0)
		if isMarkdown {
			var converted strings.Builder
			if err := markdown.Convert([]byte(body), &converted); err != nil {
				return "", err
			}
			body = converted.String()
		}
		if bodyLength < len(pieces) {
			body = strings.Replace(withSlots(pieces[bodyLength:], bodyLength), contentToken, body, 1)
		}
		document, err := goquery.NewDocumentFromReader(strings.NewReader(strings.ReplaceAll(body, contentToken, "")))
		if err != nil {
			return "", err
		}
		page, err := inlineStyles(document)
		s.text = formOf(textPart(document.Get(0)))
		return page, err
	})
	if _, named := errors.AsType[*Failure](err); err != nil && !named {
		err = &Failure{Kind: Broken, Message: "the HTML or CSS cannot be read: " + err.Error()}
	}
	s.html, s.err = formOf(page), err
	return s.html.size + s.text.size
}

func inlineStyles(document *goquery.Document) (string, error) {
	// Every selector is tried on every element.
	const maxMatches = 5_000_000
	css := document.Find("style").Text()
	if (strings.Count(css, "{")+strings.Count(css, ","))*document.Find("*").Length() > maxMatches {
		return "", &Failure{Kind: OverLimit, Message: "stopped: too many style rules for this many elements"}
	}
	return premailer.NewPremailer(document, premailer.NewOptions()).Transform()
}

func withSlots(pieces []piece, firstPosition int) string {
	var source strings.Builder
	for i, p := range pieces {
		if p.literal != 0 {
			source.WriteString(p.text)
		} else {
			source.WriteString(slotPrefix + strconv.Itoa(firstPosition+i) + "x")
		}
	}
	return source.String()
}

func formOf(marked string) form {
	f := form{size: len(marked)}
	start := 0
	for _, match := range slotPattern.FindAllStringSubmatchIndex(marked, -1) {
		position, _ := strconv.Atoi(marked[match[2]:match[3]])
		f.texts, f.slots = append(f.texts, marked[start:match[0]]), append(f.slots, position)
		start = match[1]
	}
	f.texts = append(f.texts, marked[start:])
	return f
}

func (f *form) fill(pieces []piece, write func(out *strings.Builder, before string, value piece)) string {
	var out strings.Builder
	size := f.size
	for _, position := range f.slots {
		size += len(pieces[position].text)
	}
	out.Grow(size)
	for i, position := range f.slots {
		out.WriteString(f.texts[i])
		write(&out, f.texts[i], pieces[position])
	}
	out.WriteString(f.texts[len(f.slots)])
	return out.String()
}

func writePlain(out *strings.Builder, _ string, value piece) {
	out.WriteString(value.text)
}

var (
	lineBreaks   = strings.NewReplacer("\r\n", "<br>\n", "\n", "<br>\n")
	scriptScheme = regexp.MustCompile(`(?i)^[\x00-\x20]*(javascript|vbscript|data):`)
	// Browsers drop these from a URL before they read its scheme.
	ignoredInURL = strings.NewReplacer("\t", "", "\r", "", "\n", "")
)

func writeHTML(out *strings.Builder, before string, value piece) {
	switch {
	case strings.HasSuffix(before, ` href="`) && !strings.HasPrefix(value.text, "http") &&
		scriptScheme.MatchString(ignoredInURL.Replace(value.text)):
		out.WriteString("#")
	case value.breaks:
		out.WriteString(lineBreaks.Replace(html.EscapeString(value.text)))
	default:
		out.WriteString(html.EscapeString(value.text))
	}
}
