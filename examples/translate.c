// Prints the NIR of a SPIR-V binary that has one entry point.
//
//   cc translate.c $(pkg-config --cflags --libs spinir) -o translate
//   ./translate shader.spv

#include <spinir/spinir.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t* read_words(const char* path, size_t* count) {
  FILE* file = fopen(path, "rb");
  if (!file) return NULL;
  const long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  uint32_t* words = size >= 0 ? malloc((size_t)size + 1) : NULL;
  rewind(file);
  if (words) *count = fread(words, sizeof(*words), (size_t)size / sizeof(*words), file);
  fclose(file);
  return words;
}

int main(int argc, char** argv) {
  size_t count = 0;
  uint32_t* words = argc == 2 ? read_words(argv[1], &count) : NULL;
  if (!words) {
    fprintf(stderr, "usage: translate FILE, where FILE is a readable SPIR-V binary\n");
    return EXIT_FAILURE;
  }

  const spinir_translate_options options = {.size = sizeof(options), .flags = SPINIR_TRANSLATE_KEEP_NAMES};
  spinir_context* context = NULL;
  spinir_shader* shader = NULL;
  spinir_blob* text = NULL;
  spinir_result result = spinir_context_create(NULL, &context);
  if (result == SPINIR_SUCCESS) result = spinir_translate(context, words, count, &options, &shader);
  if (result == SPINIR_SUCCESS) result = spinir_shader_print(context, shader, &text);

  const spinir_message* error = spinir_context_error(context);
  if (result == SPINIR_SUCCESS) {
    fputs(text->data, stdout);
  } else if (error && error->word_offset != SPINIR_NO_OFFSET) {
    fprintf(stderr, "%s: word %u: %s\n", argv[1], error->word_offset, error->text);
  } else {
    fprintf(stderr, "%s: %s\n", argv[1], error ? error->text : spinir_result_name(result));
  }

  spinir_blob_destroy(text);
  spinir_shader_destroy(shader);
  spinir_context_destroy(context);
  free(words);
  return result == SPINIR_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
