package outbound

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

// These tests only ask the guard for its verdict: nothing is dialled or looked up.

func networks(t testing.TB, texts string) (parsed []Network) {
	for text := range strings.FieldsSeq(texts) {
		var n Network
		if err := n.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, n)
	}
	return parsed
}

func TestOnlyPublicAddressesPassByDefault(t *testing.T) {
	for addresses, want := range map[string]error{
		"0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.255.0.1 169.254.0.1 172.16.0.1 172.31.255.255": ErrRefused,
		"192.0.0.1 192.0.2.1 192.168.0.1 198.18.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255":         ErrRefused,
		":: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00::1 fec0::1 ff02::1 2001:db8::1":                                         ErrRefused,
		"::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1 2001::1":                ErrRefused,
		"9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 ::ffff:11.0.0.0 2400::1":             nil,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := (Guard{}).Check("acme", "https", netip.MustParseAddr(address)); !errors.Is(got, want) {
				t.Errorf("%s: got %v, want %v", address, got, want)
			}
		}
	}
	if err := (Guard{}).Check("acme", "https", netip.Addr{}); !errors.Is(err, ErrRefused) {
		t.Errorf("no address: got %v", err)
	}
}

func TestTheOperatorsRules(t *testing.T) {
	guard := Guard{Allow: networks(t, "10.1.2.3/16 acme=fd00::/8"), Deny: networks(t, "10.1.9.9 ::ffff:10.1.8.0/120 other=11.0.0.0/8")}
	for request, want := range map[string]error{
		"acme http 10.1.0.1": nil, "acme http ::ffff:10.1.0.1": nil, "acme https 10.2.0.1": ErrRefused,
		"acme https 10.1.9.9": ErrRefused, "acme https 10.1.8.1": ErrRefused,
		"acme http fd00::1": nil, "Acme https fd00::1": ErrRefused,
		"acme https 11.0.0.1": nil, "other https 11.0.0.1": ErrRefused, "acme http 11.0.0.1": errPlainHTTP,
	} {
		words := strings.Fields(request)
		if got := guard.Check(words[0], words[1], netip.MustParseAddr(words[2])); !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", request, got, want)
		}
	}
	if err := (Guard{AllowHTTP: true}).Check("acme", "http", netip.MustParseAddr("11.0.0.1")); err != nil {
		t.Errorf("with http allowed: got %v", err)
	}
}

func TestWhatIsNoNetwork(t *testing.T) {
	for _, text := range []string{"", "localhost", "10.0.0.0/33", "10.0/8", "=10.0.0.0/8", "a b=10.0.0.0/8", "acme=", "::ffff:10.0.0.0/8"} {
		if err := new(Network).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q is taken for a network", text)
		}
	}
}

func TestANetworksTenantMayHoldAnEqualsSign(t *testing.T) {
	var network Network
	if err := network.UnmarshalText([]byte("YWNtZQ===10.0.0.0/8")); err != nil || network.Tenant != "YWNtZQ==" || network.Prefix.Bits() != 8 {
		t.Errorf("got %+v, %v", network, err)
	}
}
