; A struct, an enum, an actor and an extension are all a `class_declaration`.
(class_declaration name: [(type_identifier) @name (user_type (type_identifier) @name .)] body: (_) @body) @class
(class_declaration name: (type_identifier) @name . (inheritance_specifier) @bases body: (_) @body) @class
(protocol_declaration name: (_) @name body: (_) @body) @class
(typealias_declaration name: (type_identifier) @name) @class
(function_declaration name: (simple_identifier) @name body: (_)? @body) @function
(protocol_function_declaration name: (simple_identifier) @name) @function
(init_declaration "init" @name body: (_)? @body) @function
(property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(enum_entry name: (_) @name) @variable

(parameter name: (simple_identifier) @local)
(pattern bound_identifier: (_) @local)
