package consent

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/tidings/tidings/internal/auth/secret"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/memo"
)

// PagePath is where the hosted page is served, before its token.
const PagePath = "/preferences/"

// A token is a version, a nonce, and the opt-out that it offers under AES-GCM. It holds all that it needs, so it
// outlives its message, and shows nothing to a log. Tokens are in mail that has been sent: the format must not change.
const (
	tokenVersion = 1
	keyBytes     = 32
	nonceBytes   = 12
	headBytes    = 1 + nonceBytes
)

// Links makes and reads the links of the hosted page.
type Links struct {
	prefix  string
	keys    *secret.Ring
	ciphers memo.Map[int, cipher.AEAD] // by the key's version
}

// NewLinks takes a ring of keys of 64 random bytes.
func NewLinks(keys *secret.Ring, publicURL string) *Links {
	return &Links{prefix: publicURL + PagePath, keys: keys}
}

// Prefix returns what every link begins with.
func (l *Links) Prefix() string { return l.prefix }

func (l *Links) cipherOf(key secret.Key) cipher.AEAD {
	sealer, _ := l.ciphers.Get(key.Version, func() (cipher.AEAD, error) {
		block, _ := aes.NewCipher(key.Value[:keyBytes]) // neither fails with a key of this length
		return cipher.NewGCM(block)
	})
	return sealer
}

// URL returns the link that offers an opt-out, under the key of a time. So a rotation changes no message
// that is already planned, which can still be shown as it was sent.
func (l *Links) URL(o OptOut, at time.Time) string { return l.URLIn("", o, at) }

// URLIn is URL for a link that also names the message which has it.
func (l *Links) URLIn(message string, o OptOut, at time.Time) string {
	key := l.keys.AsOf(at)
	nonceKey := key.Value[keyBytes:]
	keyed := append(make([]byte, 0, 384), nonceKey...)
	for _, field := range [...]string{o.BusinessUnit, string(o.Recipient.Kind), o.Recipient.ID, o.Channel.Fold(o.Address), o.Category, string(o.Channel)} {
		keyed = append(append(keyed, field...), 0) // no field has control characters
	}
	keyed = append(keyed, message...)
	// Only equal contents share a nonce, and they give equal tokens.
	sum := sha256.Sum256(keyed)
	token := append(append(keyed[len(keyed):], tokenVersion), sum[:nonceBytes]...) // in what is left of the room
	token = l.cipherOf(key).Seal(token, token[1:headBytes], keyed[len(nonceKey):], nil)
	link := append(make([]byte, 0, 384), l.prefix...)
	return string(base64.RawURLEncoding.AppendEncode(link, token))
}

// open also returns the message that the link names, if it names one.
func (l *Links) open(text string) (offer OptOut, message string, ok bool) {
	token, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(token) < headBytes || token[0] != tokenVersion {
		return OptOut{}, "", false
	}
	for _, key := range l.keys.All() {
		if plain, err := l.cipherOf(key).Open(nil, token[1:headBytes], token[headBytes:], nil); err == nil {
			offer, message = offerIn(plain)
			return offer, message, true
		}
	}
	return OptOut{}, "", false
}

func offerIn(plain []byte) (offer OptOut, message string) {
	next := func() string {
		var field []byte
		field, plain, _ = bytes.Cut(plain, []byte{0})
		return string(field)
	}
	offer = OptOut{
		BusinessUnit: next(), Recipient: directory.Ref{Kind: directory.Kind(next()), ID: next()}, Address: next(),
		Topic: Topic{Category: next(), Channel: catalog.Channel(next())},
	}
	return offer, next()
}
