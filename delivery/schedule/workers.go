package schedule

import "time"

const workerPatience = time.Second

// workers runs each request on a goroutine that has made one before, if any is idle.
// A new goroutine would have to grow its stack, which costs a twentieth of a delivery.
type workers chan func()

func (w workers) run(work func()) {
	select {
	case w <- work:
	default:
		go w.serve(work)
	}
}

func (w workers) serve(work func()) {
	idle := time.NewTimer(workerPatience)
	for {
		work()
		idle.Reset(workerPatience)
		select {
		case work = <-w:
		case <-idle.C:
			return
		}
	}
}
