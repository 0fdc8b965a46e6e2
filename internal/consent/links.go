package consent

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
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
	prefix   string
	cipher   cipher.AEAD
	nonceKey []byte
}

// NewLinks takes a key of 64 random bytes.
func NewLinks(key []byte, publicURL string) (*Links, error) {
	block, err := aes.NewCipher(key[:keyBytes])
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCM(block)
	return &Links{prefix: publicURL + PagePath, cipher: sealer, nonceKey: key[keyBytes:]}, err
}

// URL returns the link that offers an opt-out. It is always the same, so that a message can be shown as it was sent.
func (l *Links) URL(o OptOut) string {
	keyed := append(make([]byte, 0, 256), l.nonceKey...)
	for _, field := range [...]string{o.BusinessUnit, string(o.Recipient.Kind), o.Recipient.ID, o.Channel.Fold(o.Address), o.Category, string(o.Channel)} {
		keyed = append(append(keyed, field...), 0) // no field has control characters
	}
	// Only equal contents share a nonce, and they give equal tokens.
	sum := sha256.Sum256(keyed)
	token := append(append(make([]byte, 0, 256), tokenVersion), sum[:nonceBytes]...)
	token = l.cipher.Seal(token, token[1:headBytes], keyed[len(l.nonceKey):], nil)
	return l.prefix + base64.RawURLEncoding.EncodeToString(token)
}

func (l *Links) open(text string) (OptOut, bool) {
	token, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(token) < headBytes || token[0] != tokenVersion {
		return OptOut{}, false
	}
	plain, err := l.cipher.Open(nil, token[1:headBytes], token[headBytes:], nil)
	if err != nil {
		return OptOut{}, false
	}
	next := func() string {
		var field []byte
		field, plain, _ = bytes.Cut(plain, []byte{0})
		return string(field)
	}
	return OptOut{
		BusinessUnit: next(), Recipient: directory.Ref{Kind: directory.Kind(next()), ID: next()}, Address: next(),
		Topic: Topic{Category: next(), Channel: catalog.Channel(next())},
	}, true
}
