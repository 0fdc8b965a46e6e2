package smtp

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-msgauth/dkim"

	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/testkit/smtptest"
)

func TestSignedMailVerifiesAsItArrives(t *testing.T) {
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	rsaPublic, _ := x509.MarshalPKIXPublicKey(&rsaKey.PublicKey)
	edPublic, edKey, _ := ed25519.GenerateKey(nil)
	edPrivate, _ := x509.MarshalPKCS8PrivateKey(edKey)
	for record, block := range map[string]*pem.Block{
		"k=rsa; p=" + base64.StdEncoding.EncodeToString(rsaPublic):    {Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(rsaKey)},
		"k=ed25519; p=" + base64.StdEncoding.EncodeToString(edPublic): {Type: "PRIVATE KEY", Bytes: edPrivate},
	} {
		key, err := ParseDKIMKey(pem.EncodeToMemory(block))
		check(t, err)
		server, p := start(t, smtptest.Options{})
		p.DKIM = &DKIM{Domain: "example.com", Selector: "mail", Key: key}
		m := newMessage()
		m.Subject, m.Text, m.HTML, m.UnsubscribeURL = "Chào bạn", ".a dot \n.\n", "<p>Hi</p>", "https://example.com/"+strings.Repeat("u", 2000)
		send(t, open(t, p), m, delivery.Accepted)
		verify := func(raw []byte) *dkim.Verification {
			all, err := dkim.VerifyWithOptions(bytes.NewReader(raw), &dkim.VerifyOptions{LookupTXT: func(string) ([]string, error) { return []string{"v=DKIM1; " + record}, nil }})
			check(t, err)
			return all[0]
		}
		raw := server.Mails()[0].Raw
		if v := verify(raw); v.Err != nil || !slices.Contains(v.HeaderKeys, "List-Unsubscribe-Post") {
			t.Errorf("got %+v", v)
		}
		if verify(bytes.Replace(raw, []byte("<https://example.com/"), []byte("<https://example.org/"), 1)).Err == nil {
			t.Error("the unsubscribe link is not signed")
		}
	}
	if _, err := ParseDKIMKey([]byte("no key")); err == nil {
		t.Error("any text is a key")
	}
}
