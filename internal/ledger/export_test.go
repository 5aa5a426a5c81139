package ledger

// Disk is a journal's file.
type Disk = disk

// WrapDisk lets a test stand between a journal and its file.
func WrapDisk(t *Transcript, wrap func(Disk) Disk) { t.file.disk = wrap(t.file.disk) }
