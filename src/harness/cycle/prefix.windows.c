/* Each Wine process finds its time zone by reading the registry's zones in turn, and then loads a
 * DLL twice to translate the name: two thirds of all its calls to the server. */
#include "cycle/prefix.h"

#include "os/image.windows.h"

#include <wchar.h>

#define ZONES L"Software\\Microsoft\\Windows NT\\CurrentVersion\\Time Zones"

enum { LONGEST_KEY = 256 };

void trim_prefix(void) {
  DYNAMIC_TIME_ZONE_INFORMATION ours;
  HKEY zones;
  if (!quietus__is_wine() || GetDynamicTimeZoneInformation(&ours) == TIME_ZONE_ID_INVALID ||
      RegOpenKeyExW(HKEY_LOCAL_MACHINE, ZONES, 0, KEY_ALL_ACCESS, &zones) != ERROR_SUCCESS)
    return;
  wchar_t name[LONGEST_KEY];
  for (DWORD kept = 0; RegEnumKeyW(zones, kept, name, LONGEST_KEY) == ERROR_SUCCESS;)
    if (wcscmp(name, ours.TimeZoneKeyName) == 0 || RegDeleteTreeW(zones, name) != ERROR_SUCCESS)
      kept++;
  RegDeleteKeyValueW(zones, ours.TimeZoneKeyName, L"MUI_Std");
  RegDeleteKeyValueW(zones, ours.TimeZoneKeyName, L"MUI_Dlt");
  RegCloseKey(zones);
}
