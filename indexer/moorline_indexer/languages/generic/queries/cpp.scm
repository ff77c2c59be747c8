(class_specifier name: (type_identifier) @name (base_class_clause)? @bases body: (_) @body) @class
(struct_specifier name: (type_identifier) @name (base_class_clause)? @bases body: (_) @body) @class
(union_specifier name: (type_identifier) @name body: (_) @body) @class
(enum_specifier name: (type_identifier) @name body: (_) @body) @class
(type_definition declarator: (type_identifier) @name) @class
(alias_declaration name: (_) @name) @class
(function_definition declarator: [
  (function_declarator declarator: [
    (identifier) @name (field_identifier) @name (qualified_identifier scope: (_) @owner name: (identifier) @name)])
  (_ (function_declarator declarator: [
    (identifier) @name (field_identifier) @name (qualified_identifier scope: (_) @owner name: (identifier) @name)]))
] body: (_) @body) @function
(declaration declarator: [
  (function_declarator declarator: (identifier) @name) (_ (function_declarator declarator: (identifier) @name))
]) @function
(field_declaration declarator: [
  (function_declarator declarator: (field_identifier) @name) (_ (function_declarator declarator: (field_identifier) @name))
]) @function
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name) @variable
(enumerator name: (_) @name) @variable
(field_declaration declarator: [(field_identifier) @name (_ (field_identifier) @name)]) @variable
(declaration declarator: [(identifier) @name (init_declarator declarator: (identifier) @name)]) @variable

(preproc_include path: (_) @module) @import

(parameter_declaration declarator: [(identifier) @local (_ (identifier) @local)])
(for_range_loop declarator: [(identifier) @local (_ (identifier) @local)])
(declaration declarator: [(identifier) @local (_ declarator: [(identifier) @local (_ (identifier) @local)])])
