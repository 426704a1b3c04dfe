// A hash table of words, structure copies, and an edit distance by dynamic programming.
#include "program.h"

enum { LENGTH = 60000, BUCKETS = 1 << 15, COMPARED = 500 };
typedef struct { char letters[12]; uint16_t length, count; } Word;
static char text[LENGTH];
static Word table[BUCKETS];

static int same(const Word *a, const Word *b) {
  for (int i = 0; i < a->length; i++)
    if (a->letters[i] != b->letters[i]) return 0;
  return a->length == b->length;
}

static void count(const Word *word) {
  uint32_t hash = 2166136261u;
  for (int i = 0; i < word->length; i++) hash = (hash ^ (uint8_t)word->letters[i]) * 16777619u;
  while (table[hash % BUCKETS].count && !same(&table[hash % BUCKETS], word)) hash++;
  if (!table[hash % BUCKETS].count) table[hash % BUCKETS] = *word;
  table[hash % BUCKETS].count++;
}

static int distance(const char *a, const char *b) {
  static int16_t row[COMPARED + 1];
  for (int j = 0; j <= COMPARED; j++) row[j] = (int16_t)j;
  for (int i = 1; i <= COMPARED; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= COMPARED; j++) {
      int replaced = diagonal + (a[i - 1] != b[j - 1]);
      int shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
      diagonal = row[j];
      row[j] = (int16_t)(replaced < shifted ? replaced : shifted);
    }
  }
  return row[COMPARED];
}

uint64_t run(void) {
  uint64_t state = 6, result = 0;
  Word word = {0};
  __builtin_memset(table, 0, sizeof table);
  for (int i = 0; i < LENGTH; i++) {
    text[i] = " etaoi"[next_random(&state) % 6];
    if (text[i] != ' ' && word.length < sizeof word.letters) {
      word.letters[word.length++] = text[i];
    } else {
      count(&word);
      word.length = 0;
    }
  }
  for (int i = 0; i < BUCKETS; i++) result = digest(result, table[i].count);
  return digest(result, (uint64_t)distance(text, text + 1000));
}
