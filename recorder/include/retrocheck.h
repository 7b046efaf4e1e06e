/* retrocheck_label(text) labels the current run; with --record-fn, the current call.
 * In a build without the recorder it does nothing. Both evaluate the argument once. */
#ifndef RETROCHECK_H
#define RETROCHECK_H

#ifdef __RETROCHECK__

#ifdef __cplusplus
extern "C"
#endif
void __retrocheck_label(const char *);

#define retrocheck_label(text) __retrocheck_label(text)

#else

#define retrocheck_label(text) ((void)(text))

#endif
#endif
