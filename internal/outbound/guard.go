package outbound

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"code.dny.dev/ssrf"

	"github.com/pombo/pombo/internal/input"
)

// ErrRefused marks an address that the guard does not let a request reach.
var ErrRefused = errors.New("address refused")

// Guard decides which addresses a tenant's webhooks may go to. The zero value
// allows https to public addresses only.
type Guard struct {
	AllowHTTP bool
	Allow     []Network
	Deny      []Network // wins over Allow
}

// Network is a range of addresses, for one tenant or for all.
type Network struct {
	Tenant string
	Prefix netip.Prefix
}

// UnmarshalText reads "CIDR" or "TENANT=CIDR". A bare address stands for itself.
func (n *Network) UnmarshalText(text []byte) error {
	cidr := strings.TrimSpace(string(text))
	if at := strings.LastIndex(cidr, "="); at >= 0 { // a tenant's id may hold one too
		n.Tenant, cidr = cidr[:at], cidr[at+1:]
		if err := input.Tenant.Check("tenant", n.Tenant); err != nil {
			return err
		}
	}
	prefix, _ := netip.ParsePrefix(cidr)
	if address, err := netip.ParseAddr(cidr); err == nil {
		prefix = netip.PrefixFrom(address, address.BitLen())
	}
	if prefix.Addr().Is4In6() { // Check sees such addresses as IPv4
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	if !prefix.IsValid() {
		return fmt.Errorf("%q is not a network; give CIDR or TENANT=CIDR, such as 10.1.0.0/16", text)
	}
	n.Prefix = prefix.Masked()
	return nil
}

func (n Network) appliesTo(tenant string) bool { return n.Tenant == "" || n.Tenant == tenant }

var public = ssrf.New(ssrf.WithAnyPort())

// Check returns an ErrRefused unless the tenant may reach address by scheme.
func (g Guard) Check(tenant, scheme string, address netip.Addr) error {
	address = address.Unmap().WithZone("")
	covers := func(n Network) bool { return n.appliesTo(tenant) && n.Prefix.Contains(address) }
	switch {
	case slices.ContainsFunc(g.Deny, covers):
		return fmt.Errorf("%w: the operator denies its network", ErrRefused)
	case slices.ContainsFunc(g.Allow, covers):
		return nil
	case !address.IsValid() || public.SafeAddr(address) != nil:
		return fmt.Errorf("%w: it is not on the public internet; the operator can allow its network with --allow-network", ErrRefused)
	case scheme != "https" && !g.AllowHTTP:
		return errPlainHTTP
	}
	return nil
}

var errPlainHTTP = fmt.Errorf("%w: use https; the operator can allow http with --allow-http", ErrRefused)

// CheckURL refuses what is known to be out of bounds without a look-up. What a
// name resolves to is checked each time that it is dialled.
func (g Guard) CheckURL(tenant string, target *url.URL) error {
	if address, err := netip.ParseAddr(target.Hostname()); err == nil {
		return g.Check(tenant, target.Scheme, address)
	}
	mayBeAllowed := slices.ContainsFunc(g.Allow, func(n Network) bool { return n.appliesTo(tenant) })
	if target.Scheme != "https" && !g.AllowHTTP && !mayBeAllowed {
		return errPlainHTTP
	}
	return nil
}

// hasOwnRules reports whether the guard treats the tenant unlike the others.
func (g Guard) hasOwnRules(tenant string) bool {
	named := func(n Network) bool { return n.Tenant == tenant }
	return slices.ContainsFunc(g.Allow, named) || slices.ContainsFunc(g.Deny, named)
}
