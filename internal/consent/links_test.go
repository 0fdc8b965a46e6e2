package consent

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
)

var offer = OptOut{
	BusinessUnit: "north", Recipient: directory.Ref{Kind: directory.Account, ID: "7"}, Address: "ann@example.com", Topic: Topic{"news", catalog.Email},
}

func linksWith(t *testing.T, filler byte) *Links {
	links, err := NewLinks(bytes.Repeat([]byte{filler}, 2*keyBytes), "https://example.com")
	if err != nil {
		t.Fatal(err)
	}
	return links
}

// This token stands for those in mail that has been sent.
const sentToken = "ARF0XJZ8WfAWmFoL2Pd-g9sY977yDa2tZIRH5zoY7Qcu-ldwE84caT2XueO-q99VBJCCYojqOeHFhYQarfxTCU8_yWDtAxa-"

func TestALinkNeverChanges(t *testing.T) {
	links := linksWith(t, 1)
	if url := links.URL(offer); url != "https://example.com/preferences/"+sentToken {
		t.Errorf("got %s", url)
	}
	if got, ok := links.open(sentToken); !ok || got != offer {
		t.Errorf("got %+v", got)
	}
}

func TestATokenThatIsEditedCutOrAnothersOpensNothing(t *testing.T) {
	links := linksWith(t, 1)
	for i := range len(sentToken) {
		edited := sentToken[:i] + strings.Trim("AB", sentToken[i:i+1])[:1] + sentToken[i+1:]
		for _, token := range []string{edited, sentToken[:i]} {
			if _, ok := links.open(token); ok {
				t.Errorf("%s opens", token)
			}
		}
	}
	if _, ok := linksWith(t, 2).open(sentToken); ok {
		t.Error("another installation opens it")
	}
}

func TestSuppressionIDNeverChanges(t *testing.T) {
	if id := NewSuppression(Entry{Address: "Ann@example.com", Reason: Stop, BusinessUnit: "north"}, "").ID; id != "b6z7jz6hb7b81ds46569fcdj" {
		t.Errorf("got %s", id)
	}
}
