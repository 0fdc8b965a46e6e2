package plan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"strings"

	quickjson "github.com/segmentio/encoding/json"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/render"
)

const (
	// maxPrecedents bounds those that are kept of one text, and maxLikeness the bytes that tell one from another.
	maxPrecedents, maxLikeness = 4096, 256
	// Texts are alike if neither is eight times as long as the other. So whatever is like an email of up to an eighth
	// of the limit on output is within that limit too.
	lengthBits, maxPrecedentBytes = 3, 1 << 20 >> lengthBits
)

// Precedents says whether the messages of one plan can be rendered, and renders few of its emails to know that.
//
// It watches what a rendering reads of its recipient. Someone who is alike in all of that has the same outcome. Where
// a value is only shown, it is enough that it is there and of about the same length. The zero value is ready for use.
type Precedents struct {
	byText   map[*catalog.Choice]*precedents
	likeness []byte
}

// precedents are those of one text in one language.
type precedents struct {
	// reads is all that any rendering has read of a recipient.
	reads []render.Read
	// isPersonal says that a rendering has used what no two people have in common.
	isPersonal bool
	outcomes   map[string]error
}

// Try returns the error that Render would.
func (p *Precedents) Try(c *Composer, position int, channel catalog.Channel) error {
	target := &c.Targets[position]
	known := p.of(c.Choose(position, channel))
	// The other channels look into what was rendered, such as an SMS's length.
	if channel != catalog.Email || known.isPersonal || target.hasOwnValues() {
		_, err := c.Render(position, channel)
		return err
	}
	p.likeness = known.appendLikeness(p.likeness[:0], target)
	if err, isKnown := known.outcomes[string(p.likeness)]; isKnown {
		return err
	}
	if len(known.outcomes) == maxPrecedents || len(p.likeness) > maxLikeness {
		_, err := c.Render(position, channel)
		return err
	}
	watch := &render.Watch{}
	out, err := c.RenderFor(position, channel, Sending{watch: watch})
	known.learn(watch.Reads)
	failure, hasFailed := errors.AsType[*render.Failure](err)
	isOverLimit := hasFailed && failure.Kind == render.OverLimit
	if !isOverLimit && max(watch.Bytes, len(out.HTML)) <= maxPrecedentBytes {
		known.outcomes[string(known.appendLikeness(nil, target))] = err
	}
	return err
}

func (p *Precedents) of(text *catalog.Choice) *precedents {
	const maxTexts = 64
	known := p.byText[text]
	if known != nil {
		return known
	}
	if p.byText == nil || len(p.byText) == maxTexts {
		p.byText = map[*catalog.Choice]*precedents{}
	}
	known = &precedents{outcomes: map[string]error{}}
	p.byText[text] = known
	return known
}

// hasOwnValues reports whether templates see more of the target than its recipient and its link to unsubscribe.
func (t *Target) hasOwnValues() bool {
	return t.Data != nil || t.Entity != nil || t.Mutable != nil || t.Source != Source{}
}

// learn takes in what a rendering read. A new read changes what it means to be alike, and so ends the precedents.
func (p *precedents) learn(reads []render.Read) {
	for _, read := range reads {
		switch read.Path[0] {
		case "unsubscribeUrl", "subject":
			p.isPersonal = p.isPersonal || !read.IsGlance
		case "recipient":
			p.isPersonal = p.isPersonal || len(read.Path) == 1
			isKnown := func(r render.Read) bool { return r.IsGlance == read.IsGlance && slices.Equal(r.Path, read.Path) }
			if len(read.Path) > 1 && !slices.ContainsFunc(p.reads, isKnown) {
				p.reads = append(p.reads, read)
				clear(p.outcomes)
			}
		}
	}
}

// appendLikeness adds what is the same for two targets only if they are alike in all that was read.
func (p *precedents) appendLikeness(likeness []byte, t *Target) []byte {
	likeness = appendExactly(likeness, t.TimeZone) // dates are in it
	for _, read := range p.reads {
		field, within := read.Path[1], read.Path[2:]
		switch {
		case field == "attributes" && len(within) == 0:
			likeness = appendExactly(likeness, []byte(t.Attributes))
		case field == "attributes":
			likeness = appendAttribute(likeness, attributeIn(t.Attributes, within[0]), read.IsGlance)
		default:
			likeness = appendText(likeness, t.field(field), read.IsGlance)
		}
	}
	return likeness
}

func appendExactly[Text string | []byte](likeness []byte, text Text) []byte {
	return append(binary.AppendUvarint(likeness, uint64(len(text))), text...)
}

// appendText keeps a text with spaces at its ends as it is, since a subject loses those and may then be empty.
func appendText(likeness []byte, text string, isGlance bool) []byte {
	if !isGlance || strings.TrimSpace(text) != text {
		return appendExactly(append(likeness, '='), text)
	}
	return append(likeness, '~', byte((bits.Len(uint(len(text)))+lengthBits-1)/lengthBits))
}

// appendAttribute takes its JSON, which is empty if it is absent.
func appendAttribute(likeness, value []byte, isGlance bool) []byte {
	if len(value) == 0 || value[0] != '"' {
		return appendExactly(append(likeness, 'j'), value)
	}
	return appendText(likeness, string(quickjson.RawValue(value).Unquote()), isGlance)
}

// attributeIn returns the JSON of one field of an object, or nil. Decoding all of them would take ten times as long.
func attributeIn(object []byte, name string) []byte {
	tokens := quickjson.NewTokenizer(object)
	for tokens.Next() {
		if tokens.Depth != 1 || !tokens.IsKey || tokens.Delim != 0 || string(tokens.String()) != name {
			continue
		}
		tokens.Next() // the colon
		start := len(object) - tokens.Remaining()
		tokens.Next()
		for isOpen := tokens.Delim != 0; isOpen && tokens.Next(); {
			isOpen = tokens.Depth > 1
		}
		return bytes.TrimSpace(object[start : len(object)-tokens.Remaining()])
	}
	return nil
}

// field returns one of fields, or "" for any other name.
func (t *Target) field(name string) string {
	fields := t.fields()
	for i := 0; i < len(fields); i += 2 {
		if fields[i] == name {
			return fields[i+1]
		}
	}
	return ""
}
