package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"statvet/internal/fleet"
)

// This file answers the dashboard's buttons. Each returns to a page, so that a reload repeats nothing.

// noticeOf words the parameter `done`. A link cannot put words of its own on a page.
func noticeOf(done string) string {
	return map[string]string{
		"approved":  "The job is approved.",
		"retried":   "The job is queued again.",
		"cancelled": "The job is cancelled.",
		"audited":   "The table was audited just now.",
		"sweep":     "A sweep has been started.",
	}[done]
}

// ownPage returns an address if it is one of the dashboard's pages, and else the first page.
func ownPage(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"/", "/table", "/jobs", "/jobs.sql", "/sources"}, u.Path) {
		return &url.URL{Path: "/"}
	}
	return u
}

// goBack returns to the page that the parameter `back` names. Only its path and query are used.
func goBack(w http.ResponseWriter, r *http.Request, done string) {
	http.Redirect(w, r, withParameter(ownPage(r.URL.Query().Get("back")), "done", done).String(), http.StatusSeeOther)
}

func jobForm(action jobAction, done string) handlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		_, err := action.on(r)
		if err == nil {
			goBack(w, r, done)
		}
		return err
	}
}

// auditForm takes the name from the query, since a browser changes the line breaks in a form's fields.
func (s *server) auditForm(w http.ResponseWriter, r *http.Request) error {
	key := fleet.Key{Source: r.URL.Query().Get("source"), Table: r.URL.Query().Get("table")}
	_, err := s.refreshTable(r.Context(), key, false, 0)
	if err == nil {
		http.Redirect(w, r, tableLink(key)+"&done=audited", http.StatusSeeOther)
	}
	return err
}

func (s *server) sweepForm(w http.ResponseWriter, r *http.Request) error {
	_, err := s.startSweeps(r.Context(), r.URL.Query().Get("source"))
	if err == nil {
		goBack(w, r, "sweep")
	}
	return err
}

type signInPage struct {
	frame
	Back  string
	Wrong bool
}

func (s *server) askToSignIn(w http.ResponseWriter, r *http.Request, status int, back string, wrong bool) error {
	return s.render(w, r, status, "signin", &signInPage{frame{Title: "Sign in"}, back, wrong})
}

func (s *server) signInPage(w http.ResponseWriter, r *http.Request) error {
	if tokenOf(s.Config()) == "" {
		goBack(w, r, "")
		return nil
	}
	return s.askToSignIn(w, r, http.StatusOK, r.URL.Query().Get("back"), false)
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return bodyError(err)
	}
	if token := tokenOf(s.Config()); token != "" {
		if !sameSecret(strings.TrimSpace(r.PostForm.Get("token")), token) {
			return s.askToSignIn(w, r, http.StatusUnauthorized, r.URL.Query().Get("back"), true)
		}
		setSession(w, r, session(token, s.now().Add(sessionLength).Unix()), int(sessionLength.Seconds()))
	}
	goBack(w, r, "")
	return nil
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) error {
	setSession(w, r, "", -1)
	http.Redirect(w, r, "/signin", http.StatusSeeOther)
	return nil
}

func setSession(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
