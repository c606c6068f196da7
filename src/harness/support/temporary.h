/* This process's private directory, under the system's temporary one. It goes when the program
 * exits or, if the program is killed, when the next quietus makes its own. */
#ifndef QUIETUS_HARNESS_SUPPORT_TEMPORARY_H
#define QUIETUS_HARNESS_SUPPORT_TEMPORARY_H

const char *temporary_directory(void);
void remove_temporary_directory(void);

#endif
