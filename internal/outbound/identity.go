package outbound

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"regexp"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/problem"
)

const pemBytes = 64 << 10

// TLS is a subscription's client certificate and trust, in PEM.
type TLS struct {
	Cert   string `json:"cert,omitzero"`   // the client certificate, and any intermediates
	Key    string `json:"key,omitzero"`    // its private key
	CA     string `json:"ca,omitzero"`     // trusted beside the operator's roots
	Legacy bool   `json:"legacy,omitzero"` // allows TLS 1.2 suites without forward secrecy
}

// Check refuses settings that cannot work, without quoting them. It returns when the client
// certificate expires, or the zero time if there is none.
func (t TLS) Check() (expires time.Time, err error) {
	id, err := t.parse()
	if err != nil {
		return time.Time{}, err
	}
	now := time.Now()
	if t.CA != "" && now.After(id.rootsExpire) {
		return time.Time{}, problem.Invalid("tls.ca: expired on %s; give a current one", day(id.rootsExpire))
	}
	if id.certificate.Leaf == nil {
		return time.Time{}, nil
	}
	switch leaf := id.certificate.Leaf; {
	case now.After(leaf.NotAfter):
		return time.Time{}, problem.Invalid("tls.cert: expired on %s; give a current one", day(leaf.NotAfter))
	case now.Add(time.Hour).Before(leaf.NotBefore): // an issuer's clock may be a little ahead
		return time.Time{}, problem.Invalid("tls.cert: is not valid until %s", day(leaf.NotBefore))
	}
	return id.certificate.Leaf.NotAfter, nil
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// identity is a TLS, parsed.
type identity struct {
	certificate tls.Certificate // empty without a client certificate
	roots       *x509.CertPool  // nil without a CA
	rootsExpire time.Time       // when the last of the roots does
}

func (t TLS) parse() (id identity, err error) {
	if t.CA != "" {
		authorities, err := parseCertificates("tls.ca", t.CA)
		if err != nil {
			return id, err
		}
		id.roots = x509.NewCertPool()
		for _, authority := range authorities {
			id.roots.AddCert(authority)
			if authority.NotAfter.After(id.rootsExpire) {
				id.rootsExpire = authority.NotAfter
			}
		}
	}
	if t.Cert != "" || t.Key != "" {
		id.certificate, err = parseKeyPair(t.Cert, t.Key)
	}
	return id, err
}

func parseKeyPair(cert, key string) (pair tls.Certificate, err error) {
	switch {
	case cert == "":
		return pair, problem.Invalid("tls.cert: is required with tls.key")
	case key == "":
		return pair, problem.Invalid("tls.key: is required with tls.cert")
	case len(key) > pemBytes:
		return pair, problem.Invalid("tls.key: is larger than 64 KiB")
	case strings.Contains(key, "ENCRYPTED PRIVATE KEY"), strings.Contains(key, "4,ENCRYPTED"):
		return pair, problem.Invalid("tls.key: is encrypted; remove its passphrase with: openssl pkey -in FILE")
	}
	chain, err := parseCertificates("tls.cert", cert)
	if err != nil {
		return pair, err
	}
	// Exported chains come in any order, so the key decides which certificate is the client's.
	keyPEM := tidyPEM(key)
	for _, leaf := range chain {
		pair, err = tls.X509KeyPair(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf.Raw}), keyPEM)
		if err != nil {
			continue
		}
		for _, other := range chain {
			if other != leaf {
				pair.Certificate = append(pair.Certificate, other.Raw)
			}
		}
		return pair, nil
	}
	if strings.Contains(err.Error(), "does not match") {
		return pair, problem.Invalid("tls.key: does not match the certificate in tls.cert")
	}
	return pair, problem.Invalid("tls.key: is not an RSA, ECDSA or Ed25519 private key in PEM")
}

func parseCertificates(field, text string) (certificates []*x509.Certificate, err error) {
	if len(text) > pemBytes {
		return nil, problem.Invalid("%s: is larger than 64 KiB; give only the certificates that this endpoint needs", field)
	}
	tidy := tidyPEM(text)
	for block, rest := pem.Decode(tidy); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	switch begun := strings.Count(text, "-----BEGIN CERTIFICATE-----"); {
	case begun == 0:
		return nil, problem.Invalid("%s: holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----", field)
	case begun != len(certificates):
		return nil, problem.Invalid("%s: holds a certificate that is damaged or cut short", field)
	}
	return certificates, nil
}

var pemBlock = regexp.MustCompile(`(-----BEGIN [A-Z0-9 ]+-----)([^-]*)(-----END [A-Z0-9 ]+-----)`)

// tidyPEM undoes what saving and pasting do to PEM: a BOM, indentation, and line ends that were
// lost or escaped.
func tidyPEM(text string) []byte {
	var tidy bytes.Buffer
	unescape := strings.NewReplacer(`\n`, "", `\r`, "")
	for _, block := range pemBlock.FindAllStringSubmatch(text, -1) {
		content := strings.Join(strings.Fields(unescape.Replace(block[2])), "")
		tidy.WriteString(block[1] + "\n" + content + "\n" + block[3] + "\n")
	}
	return tidy.Bytes()
}
