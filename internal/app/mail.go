package app

// MailSettings are the flags for mail to tenants.
type MailSettings struct{}

func (s *MailSettings) check() error { return nil }
