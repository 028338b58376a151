// Package signing makes and checks webhook signatures.
//
// A Scheme signs and verifies a whole request. Builtin returns those that pombo knows by name, and
// NewScheme makes one from a Profile, which describes an HMAC signature as data.
//
// The functions beneath them work on single header values. All are HMAC-SHA256, and differ in
// what they cover:
//
//	Sign, Verify                  "<time>.<body>"       pombo's X-Signature; Stripe
//	SignStandard, VerifyStandard  "<id>.<time>.<body>"  pombo's Webhook-Signature; Standard Webhooks; Svix
//	SignBody, VerifyBody          "<body>"              GitHub, and many others
//
// Comparisons take constant time, and the caller passes the clock's reading in.
package signing
